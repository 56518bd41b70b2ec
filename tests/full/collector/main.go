// Runs the OpenTelemetry Collector's own OTLP receiver on loopback, until its input ends.
//
// Usage: collector FOLDER [CERTIFICATE_AND_KEY CLIENT_AUTHORITY]
//
// It prints its HTTP and gRPC addresses. What the receiver hands on is written to the folder, in the
// form that ../otlp reads.
package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/xconsumer"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/collector/receiver/xreceiver"
)

type settings = map[string]any

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	return listener.Addr().String()
}

func keep(_ context.Context, profiles pprofile.Profiles) error {
	packed, err := (&pprofile.ProtoMarshaler{}).MarshalProfiles(profiles)
	check(err)
	file, err := os.CreateTemp(os.Args[1], "*.otlp")
	check(err)
	zipper := gzip.NewWriter(file)
	_, err = zipper.Write(packed)
	return errors.Join(err, zipper.Close(), file.Close())
}

func main() {
	http, grpc := settings{"endpoint": freeAddress()}, settings{"endpoint": freeAddress()}
	if len(os.Args) > 2 {
		http["tls"] = settings{"cert_file": os.Args[2], "key_file": os.Args[2], "client_ca_file": os.Args[3]}
		grpc["tls"] = http["tls"]
	}
	factory := otlpreceiver.NewFactory().(xreceiver.Factory)
	config := factory.CreateDefaultConfig()
	check(confmap.NewFromStringMap(settings{"protocols": settings{"http": http, "grpc": grpc}}).Unmarshal(config))
	next, err := xconsumer.NewProfiles(keep)
	check(err)
	receiver, err := factory.CreateProfiles(context.Background(), receivertest.NewNopSettings(factory.Type()), config, next)
	check(err)
	check(receiver.Start(context.Background(), componenttest.NewNopHost()))
	fmt.Println(http["endpoint"], grpc["endpoint"])
	_, err = io.Copy(io.Discard, os.Stdin)
	check(errors.Join(err, receiver.Shutdown(context.Background())))
}
