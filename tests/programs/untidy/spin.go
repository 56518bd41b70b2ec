// Uses the CPU in a goroutine, below a function that has no frame of its own.
package main

var sink int

//go:noinline
func leaf(steps int) {
	for i := 0; i < steps; i++ {
		sink += i
	}
}

//go:noinline
func middle() {
	for i := 0; i < 300; i++ {
		leaf(1000000)
	}
}

func main() {
	done := make(chan bool)
	go func() {
		middle()
		done <- true
	}()
	<-done
}
