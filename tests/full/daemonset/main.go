// Usage: daemonset MANIFEST NODE_FOLDER
//
// Reads a DaemonSet with Kubernetes' own types, which refuse an unknown field or a wrong type. Then
// prints the arguments of `podman run` that start its container as a kubelet would, one to a line,
// on a node called node-1 whose files are in the folder.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func read(path string) core.PodSpec {
	scheme := runtime.NewScheme()
	must(0, apps.AddToScheme(scheme))
	decoder := json.NewSerializerWithOptions(json.DefaultMetaFactory, scheme, scheme,
		json.SerializerOptions{Yaml: true, Strict: true})
	spec := must(runtime.Decode(decoder, must(os.ReadFile(path)))).(*apps.DaemonSet).Spec
	if !must(meta.LabelSelectorAsSelector(spec.Selector)).Matches(labels.Set(spec.Template.Labels)) {
		log.Fatal("the selector does not match the template's labels")
	}
	return spec.Template.Spec
}

func main() {
	pod := read(os.Args[1])
	container := pod.Containers[0]
	volumes := map[string]*core.HostPathVolumeSource{}
	for _, volume := range pod.Volumes {
		volumes[volume.Name] = volume.HostPath
	}
	for _, mount := range container.VolumeMounts {
		volume := volumes[mount.Name]
		if *volume.Type == core.HostPathDirectoryOrCreate {
			must(0, os.MkdirAll(os.Args[2]+volume.Path, 0o755))
		}
		fmt.Printf("--mount=type=bind,src=%s%s,dst=%s,ro=%t\n", os.Args[2], volume.Path,
			mount.MountPath, mount.ReadOnly)
	}
	if pod.HostPID {
		fmt.Println("--pid=host")
	}
	if *container.SecurityContext.Privileged {
		fmt.Println("--privileged\n--cgroupns=host")
	}
	fmt.Printf("--read-only=%t\n", *container.SecurityContext.ReadOnlyRootFilesystem)
	fmt.Println(container.Image)

	arguments := strings.Join(container.Args, "\n")
	for _, variable := range container.Env {
		if variable.ValueFrom.FieldRef.FieldPath == "spec.nodeName" {
			arguments = strings.ReplaceAll(arguments, "$("+variable.Name+")", "node-1")
		}
	}
	fmt.Println(arguments)
}
