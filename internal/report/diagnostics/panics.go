package diagnostics

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/pkg/report"
)

// panicSource marks the quote that NamePanic takes out again.
const panicSource = "the stack traces in the logs"

var (
	traceStart = regexp.MustCompile(`goroutine \d+ \[running[^\]]*\]:`)
	// A frame is a function with its arguments, and on the next line its file, whose path may have spaces.
	framePattern = regexp.MustCompile(`^\s*(\S+)\([^()\n]*\)\n\s+(\S.*?\.go:\d+)[^\n]*`)
	// A dependency's file has its module's version, or is vendored.
	dependency = regexp.MustCompile(`@v\d|(^|/)vendor/`)
	standard   = regexp.MustCompile(`^(bufio|bytes|container|context|crypto|encoding|errors|fmt|internal|io|iter|log|maps|math|net|os|reflect|regexp|runtime|slices|sort|strconv|strings|sync|text|time|unicode)[./]`)
	// showsPanic matches a recovered panic, and the hang-up of one that was not.
	showsPanic = regexp.MustCompile(`panic|\bEOF\b|INTERNAL_ERROR|connection reset|went down`)
	// A structured log has the whole trace on one line.
	unescaper = strings.NewReplacer(`\n`, "\n", `\t`, "\t")
)

// panics quotes where the logs' panics began, the latest of each log first.
func (c *collector) panics() []report.Quote {
	var places []string
	for _, pod := range c.pods {
		for _, container := range slices.Sorted(maps.Keys(pod.Logs)) {
			for _, place := range slices.Backward(panicPlaces(pod.Logs[container])) {
				places = lists.With(places, place)
			}
		}
	}
	if len(places) == 0 {
		return nil
	}
	return []report.Quote{c.quote(panicSource, strings.Join(places[:min(len(places), maxQuotes)], "\n"))}
}

// panicPlaces gives, for each of Go's stack traces in a log, the first frame of the program's own code.
func panicPlaces(log string) (places []string) {
	for _, trace := range traceStart.Split(unescaper.Replace(log), -1)[1:] {
		place := ""
		for frame := framePattern.FindStringSubmatch(trace); frame != nil; frame = framePattern.FindStringSubmatch(trace) {
			trace = trace[len(frame[0]):]
			switch function, file := frame[1], frame[2]; {
			case function == "panic":
				place = "" // what came before has only caught it
			case place == "" && !standard.MatchString(function) && !dependency.MatchString(file):
				place = fmt.Sprintf("%s, in %s", file, function[strings.LastIndex(function, "/")+1:])
			}
		}
		if place != "" {
			places = append(places, place)
		}
	}
	return places
}

// ShowsPanic reports whether what a check has found could be a panic.
func ShowsPanic(found string) bool { return showsPanic.MatchString(found) }

// LatestPanic is where the last panic in the logs began, or nothing.
func LatestPanic(quotes []report.Quote) string {
	return cmp.Or(lists.First(quotes, func(quote report.Quote) bool { return quote.From == panicSource }).Lines...)
}

// NamePanic moves the places of the logs' panics from a result's quotes to its remedy, or drops them if it failed for something else.
func NamePanic(result *report.Check) {
	index := slices.IndexFunc(result.Quotes, func(quote report.Quote) bool { return quote.From == panicSource })
	if index < 0 {
		return
	}
	places := result.Quotes[index].Lines
	result.Quotes = slices.Delete(result.Quotes, index, index+1)
	if !ShowsPanic(result.Found) {
		return
	}
	sentence := "The log has a panic at " + places[0] + "."
	if len(places) > 1 {
		sentence = "The log has panics at " + strings.Join(places, "; and at ") + "."
	}
	result.Remedy = strings.TrimSpace(result.Remedy + " " + sentence)
}
