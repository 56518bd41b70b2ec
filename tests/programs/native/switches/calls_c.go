package main

// void enter_c(int levels);
// void enter_from_thread(void);
// extern int asks_parent;
import "C"

func init() {
	places["cgo"] = func() { C.enter_c(0) }
	places["callback"] = func() { C.enter_c(2) }
	places["parent"] = func() { C.asks_parent = 1; C.enter_c(2) }
	places["thread"] = func() { C.enter_from_thread() }
	places["traced_callback"] = func() { tracesCallback = true; C.enter_c(2) }
}

var tracesCallback bool

//export backInGo
func backInGo(levels C.int) {
	if stepping {
		// The goroutine's stack moves while C is in the middle of it.
		outgrow()
	}
	if tracesCallback && levels == 1 {
		traced()
	}
	inVdso()
	C.enter_c(levels - 1)
}
