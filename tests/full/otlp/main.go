// Decodes gzipped OTLP requests with the OpenTelemetry Collector's own package, and prints them as
// folded stacks. A stack's first frames are the resource's attributes, the value's type, the thread.
package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pprofile"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func spell(attributes pcommon.Map) string {
	var pairs []string
	for key, value := range attributes.All() {
		pairs = append(pairs, key+"="+value.AsString())
	}
	return strings.Join(pairs, ",")
}

func spellIndices(tables pprofile.ProfilesDictionary, indices pcommon.Int32Slice) string {
	attributes := pcommon.NewMap()
	for _, index := range indices.All() {
		entry := tables.AttributeTable().At(int(index))
		entry.Value().CopyTo(attributes.PutEmpty(tables.StringTable().At(int(entry.KeyStrindex()))))
	}
	return spell(attributes)
}

func spellStack(tables pprofile.ProfilesDictionary, stack pprofile.Stack) (text string) {
	for _, index := range stack.LocationIndices().All() {
		location := tables.LocationTable().At(int(index))
		line := location.Lines().At(0)
		function := tables.FunctionTable().At(int(line.FunctionIndex()))
		mapping := tables.MappingTable().At(int(location.MappingIndex()))
		text = fmt.Sprintf(";%s{%s:%d,%s,%s}%s",
			tables.StringTable().At(int(function.NameStrindex())),
			tables.StringTable().At(int(function.FilenameStrindex())), line.Line(),
			tables.StringTable().At(int(mapping.FilenameStrindex())),
			spellIndices(tables, location.AttributeIndices()), text)
	}
	return text
}

func printProfile(tables pprofile.ProfilesDictionary, resource string, profile pprofile.Profile) {
	text := func(index int32) string { return tables.StringTable().At(int(index)) }
	if profile.ProfileID().IsEmpty() || profile.Time() == 0 || profile.DurationNano() == 0 {
		log.Fatal("a profile lacks its id or its time")
	}
	kind := fmt.Sprintf("%s:%s:%s:%s:%d",
		text(profile.SampleType().TypeStrindex()), text(profile.SampleType().UnitStrindex()),
		text(profile.PeriodType().TypeStrindex()), text(profile.PeriodType().UnitStrindex()),
		profile.Period())
	for _, sample := range profile.Samples().All() {
		fmt.Printf("%s;%s;%s%s %d\n", resource, kind, spellIndices(tables, sample.AttributeIndices()),
			spellStack(tables, tables.StackTable().At(int(sample.StackIndex()))), sample.Values().At(0))
	}
}

func main() {
	for _, path := range os.Args[1:] {
		packed := must(io.ReadAll(must(gzip.NewReader(must(os.Open(path))))))
		// A request has the same fields as the ProfilesData that this reads.
		profiles := must((&pprofile.ProtoUnmarshaler{}).UnmarshalProfiles(packed))
		for _, resource := range profiles.ResourceProfiles().All() {
			for _, profile := range resource.ScopeProfiles().At(0).Profiles().All() {
				printProfile(profiles.Dictionary(), spell(resource.Resource().Attributes()), profile)
			}
		}
	}
}
