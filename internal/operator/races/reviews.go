package races

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/pkg/assert"
)

// Review is a request for one entry.
type Review struct {
	Entry   webhooks.Entry
	Request *admissionv1.AdmissionRequest
}

// answeredBy keeps the reviews that a healthy pod of the backend answers, so that only a pod's state can explain a later failure.
func answeredBy(ctx context.Context, client *kube.Client, backend *webhooks.Backend, reviews []Review) (answered []Review) {
	if len(backend.Servers) == 0 {
		return nil
	}
	server := backend.Servers[0]
	line := direct.NewLine(client, server.Pod)
	defer line.Close()
	for _, review := range reviews {
		if _, isOwn := backend.Entries.Find(review.Entry); isOwn && review.send(ctx, line, server.Port) == nil {
			answered = append(answered, review)
		}
	}
	return answered
}

// send takes any verdict for an answer. Its error is a mismatch unless the line itself has failed.
func (r Review) send(ctx context.Context, line *direct.Line, port int32) error {
	_, err := line.Review(ctx, r.Entry, port, r.Request)
	if err == nil || errors.Is(err, direct.ErrNoLine) || ctx.Err() != nil {
		return err
	}
	return assert.Wanted("an answer for "+r.Entry.String(), "%v", err)
}

func isPodsFault(err error) bool { return errors.As(err, new(*assert.Mismatch)) }
