// Usage: switches PLACE SECONDS. Changes stacks in one way for that much CPU time, or with 0
// once more between two breakpoints, or with less than 0 only once.
package main

import (
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
)

var places = map[string]func(){
	"vdso":      inVdso,
	"system":    onSystemStack,
	"arena":     mapArena,
	"growth":    growStack,
	"collector": runtime.GC,
	"exec":      startProcess,
	"scheduler": runtime.Gosched,
	"signal":    signalSelf,
	"fault":     fault,
	"preempt":   awaitPreemption,
}

var (
	sink    int
	nowhere *int
	block   []byte
	// A test is going through the main thread one instruction at a time.
	stepping bool
)

// The main goroutine stays on the main thread, which is the one that a test steps through.
func init() { runtime.LockOSThread() }

func inVdso() { sink += time.Now().Nanosecond() }

// A large block comes from the heap itself, which is managed on the system stack.
func onSystemStack() { block = make([]byte, 40<<10) }

// More than the heap has mapped at the start.
func mapArena() { block = make([]byte, 128<<20) }

//go:noinline
func descend(levels int) int {
	var room [256]int
	room[levels%len(room)] = levels
	if levels > 0 {
		return descend(levels-1) + room[sink&1]
	}
	return 0
}

// Its frame is larger than the main goroutine's stack has been so far.
//
//go:noinline
func outgrow() {
	if sink == -1 {
		var room [100 << 10]byte
		room[len(block)] = 1
		sink = int(room[len(os.Args)])
	}
}

func growStack() {
	if stepping {
		outgrow()
		return
	}
	done := make(chan int)
	go func() { done <- descend(256) }()
	sink += <-done
}

func signalSelf() { syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGURG) }

func startProcess() {
	pid, _ := syscall.ForkExec("/bin/true", []string{"true"}, nil)
	syscall.Wait4(pid, nil, 0, nil)
}

func fault() {
	defer func() { recover() }()
	sink += *nowhere
}

//go:noinline
func spin(state *int32) {
	for atomic.StoreInt32(state, 1); atomic.LoadInt32(state) == 1; {
	}
}

// Only a signal can stop a goroutine that calls nothing.
func awaitPreemption() {
	var state int32
	go func() {
		for atomic.LoadInt32(&state) == 0 {
		}
		runtime.ReadMemStats(new(runtime.MemStats))
		atomic.StoreInt32(&state, 2)
	}()
	spin(&state)
}

//go:noinline
func visit(place func()) { place() }

func cpuSeconds() float64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func main() {
	runtime.GOMAXPROCS(2)
	place := places[os.Args[1]]
	seconds, _ := strconv.ParseFloat(os.Args[2], 64)
	visit(place)
	turns := 1
	for start := cpuSeconds(); seconds > 0 && cpuSeconds() < start+seconds; {
		for i := 0; i < turns; i++ {
			visit(place)
		}
		if turns < 20 {
			turns++
		}
	}
	if stepping = seconds == 0; stepping {
		runtime.Breakpoint()
		visit(place)
		runtime.Breakpoint()
	}
}
