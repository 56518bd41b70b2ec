package main

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"sync"
)

var serverURL string

func init() { places["http"] = fetch }

func answer(writer http.ResponseWriter, request *http.Request) {
	json.NewEncoder(writer).Encode(request.Header)
}

// Several clients at once, of a server in this process.
func fetch() {
	if serverURL == "" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			panic(err)
		}
		serverURL = "http://" + listener.Addr().String()
		go http.Serve(listener, http.HandlerFunc(answer))
	}
	var clients sync.WaitGroup
	for i := 0; i < 2; i++ {
		clients.Add(1)
		go func() {
			defer clients.Done()
			response, err := http.Get(serverURL)
			if err != nil {
				panic(err)
			}
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}()
	}
	clients.Wait()
}
