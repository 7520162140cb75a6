package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// A proxy may put anything before /api.
var resourcePath = regexp.MustCompile(`/(?:api|apis/([^/]+))/(v\d[^/]*)/(?:namespaces/([^/]+)/)?([^/]+)(?:/[^/]+)?$`)

// Client returns one that notes each object that it creates, be that through Helm or by an apply.
// It may write until the next Undo.
func (l *Ledger) Client() (*kube.Client, error) {
	l.setClosed(false)
	return l.client.Through(func(next http.RoundTripper) http.RoundTripper { return recorder{l, next} })
}

type recorder struct {
	ledger *Ledger
	next   http.RoundTripper
}

func (r recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || strings.HasSuffix(request.URL.Path, "/portforward") {
		return r.next.RoundTrip(request)
	}
	r.ledger.writing.RLock()
	defer r.ledger.writing.RUnlock()
	if r.ledger.closed {
		return nil, errors.New("the run is over") // Helm goes on after it is cancelled
	} else if err := request.Context().Err(); err != nil {
		return nil, err
	}
	// A write that is cut off at once may be carried out all the same, and would go unnoted.
	ctx, cancel := detach.Linger(request.Context(), 3*time.Second)
	defer cancel()
	response, err := r.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))

	var made metav1.PartialObjectMetadata
	at := resourcePath.FindStringSubmatch(request.URL.Path)
	// A review is answered with Created too, and has no UID.
	if response.StatusCode == http.StatusCreated && at != nil && json.Unmarshal(body, &made) == nil && made.UID != "" {
		ref := objects.Ref{Resource: schema.GroupVersionResource{Group: at[1], Version: at[2], Resource: at[4]}, Namespace: at[3], Name: made.Name}
		if err := r.ledger.note(item{Ref: ref, UID: made.UID, Created: made.CreationTimestamp.Time}); err != nil {
			return nil, fmt.Errorf("note %s in the ledger: %w", ref, err)
		}
	}
	return response, nil
}

// setClosed waits for the writes under way. A closed ledger refuses further ones.
func (l *Ledger) setClosed(closed bool) {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.closed = closed
}
