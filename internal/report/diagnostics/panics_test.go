package diagnostics

import (
	"slices"
	"strconv"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

const recovered = `goroutine 7 [running]:
runtime/debug.Stack()
	/usr/local/go/src/runtime/debug/stack.go:26 +0x5e
example.com/op/internal/hooks.guard.func1()
	/src/internal/hooks/guard.go:12 +0x1d
panic({0x1a2b, 0x3c4d?})
	/usr/local/go/src/runtime/panic.go:792 +0x132
k8s.io/apimachinery/pkg/api/resource.MustParse({0x0, 0x0})
	/go/pkg/mod/k8s.io/apimachinery@v0.34.0/pkg/api/resource/quantity.go:141 +0x1a
strings.Map(...)
	strings/strings.go:500
example.com/op/internal/hooks.(*Defaulter).Default(0xc000, {0x1, 0x2})
	/src/internal/hooks/default.go:57 +0x2f
main.serve()
	/src/main.go:9 +0x2f
`

func TestAPanicsPlaceIsTheFirstFrameOfTheProgramsOwn(t *testing.T) {
	const own = "/src/internal/hooks/default.go:57, in hooks.(*Defaulter).Default"
	for log, want := range map[string][]string{
		"http: panic serving: boom\n" + recovered + "the next line\n":                     {own},
		`{"msg":"Observed a panic","stacktrace":` + strconv.Quote(recovered) + "}\n":      {own},
		"panic: boom\n\ngoroutine 1 [running]:\nmain.run()\n\texample.com/op/main.go:3\n": {"example.com/op/main.go:3, in main.run"},
		"goroutine 1 [running]:\nnet/http.serve()\n\tnet/http/server.go:3\n":              nil,
		"goroutine 1 [running]:\nmain.run()\n\t/my work/main.go:3 +0x1\n":                 {"/my work/main.go:3, in main.run"},
		"no panic\n": nil,
	} {
		if got := panicPlaces(log); !slices.Equal(got, want) {
			t.Errorf("got %q for %s", got, log)
		}
	}
}

func TestOnlyAFailureThatShowsAPanicNamesItsPlace(t *testing.T) {
	for found, want := range map[string]string{"a panic in the webhook": "Mend it. The log has a panic at a.go:1.", "a denial": "Mend it."} {
		result := &report.Check{Found: found, Remedy: "Mend it.", Quotes: []report.Quote{{From: panicSource, Lines: []string{"a.go:1"}}}}
		NamePanic(result)
		if result.Remedy != want || len(result.Quotes) > 0 {
			t.Errorf("%s: got %+v", found, result)
		}
	}
}
