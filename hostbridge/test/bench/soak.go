package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"odw-wasm/hostbridge/internal/face/cli"
	"odw-wasm/hostbridge/test/gatewaytest"
	"odw-wasm/hostbridge/test/providertest"
)

const (
	// productVariable makes this program odw-wasm itself, so that its goroutines can be counted.
	productVariable = "ODW_BENCH_AS_PRODUCT"
	soakCycle       = 4 * time.Second
	soakAgents      = 20
	soakTurns       = 20
)

// beProduct is odw-wasm. As a server, it answers each line of input with its number of goroutines.
func beProduct(args []string) int {
	if args[0] == "serve" {
		go func() {
			for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
				fmt.Println(runtime.NumGoroutine())
			}
		}()
	}
	return cli.Main(args)
}

// soak keeps one server lightly busy, and fails if it holds more in the last third of the time than in the first.
func soak(b *bench) error {
	if runtime.GOOS != "linux" || b.soak < 3*soakCycle {
		return fmt.Errorf("it needs Linux's /proc, and a -soak of at least %s", 3*soakCycle)
	}
	answer := verdicts(40)
	mock := newModel(func(request providertest.Request) providertest.Response {
		time.Sleep(50 * time.Millisecond)
		switch {
		case request.Schema != nil:
			return answer(request)
		case request.Prompt == stalled:
			return providertest.Response{Text: "Well", Hold: func() { <-request.Context.Done() }}
		}
		return providertest.Response{Text: gatewaytest.LastWord}
	})
	defer mock.Close()
	home, err := b.home(mock.config(`"rateLimit": {"maxUpgradesPerWindow": 1000}`))
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// Compiling the module here keeps that memory out of the first third.
	if _, err := b.odw(home, "models")(); err != nil {
		return err
	}
	s, err := b.serve(home, self, productVariable+"=1")
	if err != nil {
		return err
	}

	var megabytes, goroutines, files []float64
	began := time.Now()
	for cycles := time.Tick(soakCycle); time.Since(began) < b.soak; {
		if err := s.work(); err != nil {
			return err
		}
		<-cycles
		count, open, err := s.holdings()
		if err != nil {
			return err
		}
		resident := statusMegabytes(s.process.Process.Pid, "VmRSS")
		megabytes, goroutines, files = append(megabytes, resident), append(goroutines, float64(count)), append(files, float64(open))
		fmt.Fprintf(os.Stderr, "%6.0f s  %.1f MB  %d goroutines  %d files\n", time.Since(began).Seconds(), resident, count, open)
	}
	flat := func(what, unit string, samples []float64, noise float64) {
		third := max(len(samples)/3, 1)
		first, last := median(samples[:third]), median(samples[len(samples)-third:])
		b.add(row{work: fmt.Sprintf("Soak of %d runs, %s in the last third", len(samples), what), unit: unit, ours: last, against: "first third", theirs: first, must: (first + noise) / first})
	}
	// A pool may keep one more connection, which is a file and up to three goroutines.
	flat("memory", "MB", megabytes, median(megabytes)/10)
	flat("goroutines", "", goroutines, 4)
	flat("open files", "", files, 3)
	return nil
}

func (s *server) holdings() (goroutines, files int, err error) {
	if _, err = fmt.Fprintln(s.in); err == nil {
		_, err = fmt.Fscanln(s.out, &goroutines)
	}
	open, failure := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.process.Process.Pid))
	return goroutines, len(open), errors.Join(err, failure)
}

// work is one cycle: a run with its followers and a dashboard's reads, beside gateway turns.
func (s *server) work() error {
	id, err := s.fanOut(soakAgents)
	if err != nil {
		return err
	}
	var clients errgroup.Group
	clients.Go(func() error { return s.follow(id, "agent_start", false) })
	clients.Go(func() error { return s.follow(id, "workflow_complete", true) })
	clients.Go(func() error {
		run := "/workflows/" + id
		for _, path := range []string{run + "/changes", run + "/result?wait", run + "/changes", run + "/agents/1", "/workflows?limit=50", "/health", "/v1/models"} {
			if _, err := s.ask(path, nil); err != nil {
				return err
			}
		}
		return nil
	})
	clients.Go(s.abandonTurn)
	clients.Go(func() (err error) {
		turn, reply := gatewaytest.CodexRequest("mock/m", 15_000), new(bytes.Buffer)
		for i := 0; i < soakTurns && err == nil; i++ {
			err = s.post(turn, reply)
		}
		return err
	})
	return clients.Wait()
}

// stalled is the prompt whose reply never ends.
const stalled = "Take your time."

// abandonTurn hangs up in the middle of a reply.
func (s *server) abandonTurn() error {
	response, err := s.send(http.MethodPost, "/v1/responses", `{"model":"mock/m","stream":true,"input":"`+stalled+`"}`)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the gateway answered %s", response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
