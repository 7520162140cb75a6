package clusters_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hookproof/hookproof/pkg/clusters"
)

// It needs Docker or podman.
func ExampleCreate() {
	ctx := context.Background()
	cluster, err := clusters.Create(ctx, clusters.Options{Kubernetes: "1.34"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("KUBECONFIG=" + cluster.Kubeconfig())
	if err := cluster.Delete(ctx); err != nil {
		log.Fatal(err)
	}
}
