package fuzz

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hookproof/hookproof/internal/model/cover"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// twins reads the counters of the programs in the pods that serve webhooks.
type twins struct {
	client  *kube.Client
	observe func(context.Context) (*webhooks.Snapshot, error)

	lines    []*direct.Line
	programs []*twin
	// all has the blocks of every program so far, and early those that had run before their program was first read.
	all, early cover.Set
	// opened is the time of the last attempt to connect.
	opened time.Time
}

// twin is one running program.
type twin struct {
	*cover.Program
	line    *direct.Line
	address string
	counts  map[cover.Block]int
}

// whyNone connects, and says why no counters can be read, or nothing.
func (t *twins) whyNone(ctx context.Context) string {
	if err := t.open(ctx); len(t.programs) == 0 {
		return fmt.Sprintf("no pod that serves a webhook gave a twin's counters: %v", err)
	}
	return ""
}

// open finds the programs anew. Its error is the last that it met, also if it found some.
func (t *twins) open(ctx context.Context) error {
	t.close()
	t.opened = time.Now()
	if t.all == nil {
		t.all, t.early = cover.Set{}, cover.Set{}
	}
	snapshot, err := t.observe(ctx)
	if err != nil {
		return err
	}
	err = errors.New("there is no such pod")
	for _, pod := range snapshot.Pods() {
		line := direct.NewLine(t.client, pod)
		t.lines = append(t.lines, line)
		for _, address := range images.TwinAddresses[:min(len(pod.Spec.Containers), len(images.TwinAddresses))] {
			err = t.add(ctx, &twin{line: line, address: address})
		}
	}
	return err
}

func (t *twins) add(ctx context.Context, program *twin) error {
	meta, err := program.get(ctx, "/meta")
	if err != nil {
		return err
	}
	program.Program, err = cover.ParseMeta(meta)
	if err != nil {
		return err
	}
	if err := program.addRisen(ctx, t.early); err != nil {
		return err
	}
	for _, block := range program.Blocks() {
		t.all[block] = true
	}
	t.programs = append(t.programs, program)
	return nil
}

// Risen returns the blocks that have run since the last call. Of a program that has ended it returns none, and looks for its successor.
func (t *twins) Risen(ctx context.Context) cover.Set {
	const retryAfter = 2 * time.Second
	risen := cover.Set{}
	isWhole := len(t.programs) > 0
	for _, program := range t.programs {
		if err := program.addRisen(ctx, risen); err != nil {
			isWhole = false
		}
	}
	if !isWhole && time.Since(t.opened) > retryAfter {
		_ = t.open(ctx) // a later call tries again
	}
	return risen
}

// Blocks returns all that are known, and those that had run before they were first read.
func (t *twins) Blocks() (all, early cover.Set) { return t.all, t.early }

func (t *twins) close() {
	for _, line := range t.lines {
		line.Close()
	}
	t.lines, t.programs = nil, nil
}

func (p *twin) addRisen(ctx context.Context, risen cover.Set) error {
	data, err := p.get(ctx, "/counters")
	if err != nil {
		return err
	}
	counts, err := p.ParseCounters(data)
	if err != nil {
		return err
	}
	for block, count := range counts {
		// The reading itself runs the added file.
		if count != p.counts[block] && !strings.HasSuffix(block.File, images.TwinFile) {
			risen[block] = true
		}
	}
	p.counts = counts
	return nil
}

func (p *twin) get(ctx context.Context, path string) ([]byte, error) {
	const limit = 32 << 20
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.address+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := p.line.Do(ctx, request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", path, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, limit))
}
