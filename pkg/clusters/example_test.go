package clusters_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hookproof/hookproof/pkg/clusters"
)

// The engine must have the node image: hookproof's own runs leave theirs as localhost/hookproof/node:1.34.
func ExampleCreate() {
	ctx := context.Background()
	cluster, err := clusters.Create(ctx, clusters.Options{NodeImage: "localhost/hookproof/node:1.34"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("KUBECONFIG=" + cluster.Kubeconfig())
	if err := cluster.Delete(ctx); err != nil {
		log.Fatal(err)
	}
}
