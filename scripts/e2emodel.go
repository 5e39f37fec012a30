package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"odw-wasm/scripts/gguf"
	"odw-wasm/scripts/pinned"
)

const smallModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

// e2eModel runs workflows on a real model: a small local one, or one of the user's.
func e2eModel(args []string) error {
	flags := flag.NewFlagSet("e2e-model", flag.ExitOnError)
	model := flags.String("model", "", "use this model, with your own config and keys, in place of a small local one")
	only := flags.String("run", "", "run only the tests that match")
	_ = flags.Parse(args)
	if err := build(); err != nil {
		return err
	}
	tests := command("go", "test", "-tags=e2e", "-count=1", "-timeout=30m", "-v", "-run="+*only, "./hostbridge/test/e2emodel")
	if *model != "" {
		return withEnv(tests, "ODW_E2E_MODEL="+*model).Run()
	}
	server, err := pinned.Conda("llama.cpp", "llama.cpp=9222=cpu*")
	if err != nil {
		return err
	}
	ollama, err := pinned.Conda("ollama", "ollama=0.24.0=cpu*")
	if err != nil {
		return err
	}
	weights, err := pinned.Install("small-model", []string{smallModel}, fetchSmallModel)
	if err != nil {
		return err
	}
	return withEnv(tests, "ODW_E2E_LLAMA="+executable(server, "bin", "llama-server"), "ODW_E2E_OLLAMA="+executable(ollama, "bin", "ollama"),
		"ODW_E2E_GGUF="+filepath.Join(weights, "model.gguf")).Run()
}

func fetchSmallModel(dir string) error {
	for _, name := range gguf.Sources {
		path := filepath.Join(dir, name)
		defer os.Remove(path)
		if err := download("https://huggingface.co/"+smallModel+"/resolve/main/"+name, path); err != nil {
			return err
		}
	}
	return gguf.Convert(dir, filepath.Join(dir, "model.gguf"))
}

func download(url, path string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, response.Body)
	return errors.Join(err, file.Close())
}
