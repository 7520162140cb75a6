// Command trials tests hookproof itself on real clusters: `trials defects` shows that each seeded
// defect is caught, and `trials variants` that healthy variants raise no alarm.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookproof/hookproof/internal/command/process"
	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/platform/target"
)

func main() {
	var options suite.Options
	var requiredOnly bool
	flag.StringVar(&options.Kubernetes, "k8s", "", "the Kubernetes minor version")
	flag.StringVar(&options.Artifacts, "artifacts", "artifacts", "the folder for reports")
	only := flag.String("only", "", "names, separated by commas")
	parallel := flag.Int("clusters", 2, "how many clusters to use at once")
	flag.BoolVar(&requiredOnly, "required", false, "for variants, leave out the recommended checks of full that are not expected to warn")
	flag.Parse()
	ctx, stop := process.Own()
	err := run(ctx, flag.Arg(0), selection{*only, requiredOnly}, *parallel, options)
	stop()
	if err != nil {
		if !errors.Is(err, errSomeWrong) {
			fmt.Fprintln(os.Stderr, "trials:", err)
		}
		os.Exit(1)
	}
}

var errSomeWrong = errors.New("some trials went wrong")

func run(ctx context.Context, set string, chosen selection, parallel int, options suite.Options) error {
	if set == "page" {
		return writePage(os.Stdout)
	}
	if err := spelling.Unknown("set", set, []string{"defects", "variants"}); err != nil {
		return err
	}
	trials, err := load(ctx, filepath.Join("fixtures", set), chosen, options)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(options.Artifacts, 0o755); err != nil {
		return err
	}
	queue := make(chan []*trial, len(trials))
	for _, batch := range batches(trials) {
		queue <- batch
	}
	close(queue)
	var workers errgroup.Group
	for range parallel {
		workers.Go(func() error { return work(ctx, queue, options.Artifacts) })
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(options.Artifacts, "summary.md"), []byte(table(trials)), 0o644); err != nil {
		return err
	}
	right, noticed := 0, 0
	for _, t := range trials {
		if t.ran && len(t.problems) == 0 {
			right++
		}
		if t.scaffoldNotices {
			noticed++
		}
	}
	if set == "defects" {
		fmt.Printf("the scaffolded test notices %d of %d\ncaught %d of %d\n", noticed, len(trials), right, len(trials))
	} else {
		fmt.Printf("no false alarm in %d of %d\n", right, len(trials))
	}
	if right != len(trials) {
		return errSomeWrong
	}
	return nil
}

// batches keeps the trials that need the same add-ons on one cluster, and puts them first.
func batches(trials []*trial) (all [][]*trial) {
	byAddon := map[string][]*trial{}
	for _, t := range trials {
		if needed := t.plan.Addons; len(needed) > 0 {
			byAddon[needed[0].Name] = append(byAddon[needed[0].Name], t)
		} else {
			all = append(all, []*trial{t})
		}
	}
	return append(slices.Collect(maps.Values(byAddon)), all...)
}

func work(ctx context.Context, queue <-chan []*trial, artifacts string) (err error) {
	cluster := &target.Fresh{Shared: true}
	defer func() { err = errors.Join(err, cluster.Delete(ctx)) }()
	for batch := range queue {
		for _, t := range batch {
			if ctx.Err() != nil {
				return nil
			}
			began := time.Now()
			var output bytes.Buffer
			t.run(ctx, &output, cluster)
			if err := os.WriteFile(filepath.Join(artifacts, t.Name+".log"), output.Bytes(), 0o644); err != nil {
				return err
			}
			line := fmt.Sprintf("ok     %-36s%4.0fs  %s\n", t.Name, time.Since(began).Seconds(), strings.Join(t.alarms, ", "))
			if len(t.problems) > 0 {
				line = "WRONG" + line[5:] + "       " + strings.Join(t.problems, "\n       ") + "\n"
			}
			fmt.Print(line)
		}
	}
	return nil
}

func table(trials []*trial) string {
	text := "| name | in one line | kinds | checks that fail or warn | scaffolded test |\n|---|---|---|---|---|\n"
	for _, t := range trials {
		scaffold := map[bool]string{true: "notices", false: "passes"}[t.scaffoldNotices]
		text += fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", t.Name, t.About, strings.Trim(fmt.Sprint(t.Kinds), "[]"), strings.Join(t.alarms, ", "), scaffold)
	}
	return text
}
