// Command exercise enters functions in each way that Go's runtime does.
package main

import (
	"fmt"
	"iter"
	"math"
	"runtime"
	"slices"
	"sync"
)

func main() {
	fmt.Println("deep stack", sum(50_000))
	fmt.Println("goroutines", relay(100))
	fmt.Println("recovered", survive(func() { panic("thrown") }), survive(func() { _ = *nothing }), survive(func() { _ = empty[sum(2)] }))
	fmt.Println("deferred", deferInLoop(4), survivesInlined())
	fmt.Println("coroutine", pull())
	fmt.Println("collected", collect())
	fmt.Println("loops", grid(12), twoWaysIn(sum(2)), twoWaysIn(sum(3)))
	fmt.Println("numbers", float32(1.5)*float32(sum(2)), math.Sqrt(float64(sum(8))), int64(math.MinInt64)/int64(sum(1)+1))
}

var (
	nothing *int
	empty   []int
)

func sum(n int) int {
	if n == 0 {
		return 0
	}
	return n + sum(n-1)
}

func relay(turns int) (total int) {
	numbers := make(chan int)
	go func() {
		defer close(numbers)
		for i := range turns {
			if i%3 != 0 {
				numbers <- i
			}
		}
	}()
	for n := range numbers {
		total += n
	}
	return total
}

func survive(work func()) (recovered bool) {
	defer func() { recovered = recover() != nil }()
	work()
	return false
}

// Inlining leaves marks in the code, before the place where a recovered panic goes on.
func survivesInlined() (recovered bool) {
	work := sync.OnceFunc(func() { panic("thrown") })
	defer func() { recovered = recover() != nil }()
	work()
	return
}

func deferInLoop(count int) (order []int) {
	defer func() { _ = recover() }()
	for i := range count {
		defer func() { order = append(order, i) }()
		if i == 2 {
			panic(i)
		}
	}
	return nil
}

func pull() int {
	next, stop := iter.Pull(slices.Values([]int{7, 8, 9}))
	defer stop()
	first, _ := next()
	second, _ := next()
	return first * second
}

func collect() (total int) {
	kept := map[int][]int{}
	for i := range 3000 {
		if kept[i%10] = append(make([]int, 1000), i); i%1000 == 0 {
			runtime.GC()
		}
	}
	for _, numbers := range kept {
		total += numbers[1000]
	}
	return total
}

// grid stops and resumes inside nested loops, and leaves them by each kind of jump.
func grid(size int) (total int) {
rows:
	for row := range size {
		for column := range size {
			switch runtime.Gosched(); {
			case column > row:
				continue rows
			case row == 10:
				break rows
			case column%2 == 0:
				continue
			}
			total += row * column
		}
	}
	return total
}

// twoWaysIn has a loop that has no one start.
func twoWaysIn(n int) (steps int) {
	if n%2 == 0 {
		goto halve
	}
triple:
	n, steps = 3*n+1, steps+1
halve:
	if n, steps = n/2, steps+1; n%2 == 0 {
		goto halve
	}
	if runtime.Gosched(); n != 1 {
		goto triple
	}
	return steps
}
