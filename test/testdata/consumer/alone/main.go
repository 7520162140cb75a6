// Command alone starts a cluster of the Kubernetes version that it is given, and prints which of its pods are Ready.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/clusters"
)

func main() {
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, version string) (err error) {
	cluster, err := clusters.Create(ctx, clusters.Options{Kubernetes: version})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Delete(ctx)) }()
	config, err := cluster.RESTConfig()
	if err != nil {
		return err
	}
	pods, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		fmt.Println(pod.Name, assert.PodReady(&pod))
	}
	return nil
}
