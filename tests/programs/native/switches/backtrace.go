package main

import (
	"fmt"
	"runtime"
	"sort"
)

// Each of these places prints Go's own backtrace once, and spends its time below that.
func init() {
	places["traced"] = func() { nest(3) }
	places["traced_fault"] = faultTraced
}

var hasPrinted bool

//go:noinline
func burn() {
	for i := 0; i < 100000; i++ {
		sink += i
	}
}

//go:noinline
func traced() {
	if !hasPrinted {
		hasPrinted = true
		callers := make([]uintptr, 100)
		frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
		text := ""
		for more := true; more; {
			var frame runtime.Frame
			// An inlined call has no Func.
			if frame, more = frames.Next(); frame.Func != nil {
				text = frame.Function + ";" + text
			}
		}
		fmt.Println(text)
	}
	burn()
}

// Its frame is too large for one instruction to make.
//
//go:noinline
func nest(levels int) {
	var room [700]int
	room[levels] = sink
	if levels > 0 {
		nest(levels - 1)
	} else {
		sort.Search(1, func(int) bool { traced(); return true })
	}
	sink += room[sink&1]
}

// It has no frame, so on arm64 only the link register says who called it.
//
//go:noinline
func load(from *int) int { return *from }

func faultTraced() {
	defer func() {
		traced()
		recover()
	}()
	sink += load(nowhere)
}
