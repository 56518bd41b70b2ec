// An HTTP server that answers with the request's headers. Its argument is the address.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
)

func main() {
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		json.NewEncoder(writer).Encode(request.Header)
	})))
}
