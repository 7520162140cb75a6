package project

import (
	"errors"
	"io"
	"runtime"
)

const (
	// maxSteps bounds the work on one file, since loops multiply and variables can refer to themselves.
	maxSteps = 500_000
	// bytesPerStep is how much text counts as a step.
	bytesPerStep = 64
	// maxValue bounds what one word may take from variables, which can double in each line.
	maxValue = 64 << 10
	// maxFollowed and maxDepth bound the scripts and the calls of make that one file leads to.
	maxFollowed = 200
	maxDepth    = 6
	// maxFrames is far deeper than the shell's parser goes in a real script.
	maxFrames = 2000
)

// effort counts the work on one file, with all that the file calls.
type effort struct {
	project         *Project
	steps, followed int
}

// spend counts a step on a text of some size, and reports whether the work may go on.
func (e *effort) spend(size int) bool {
	e.steps += 1 + size/bytesPerStep
	return e.steps <= maxSteps && !e.project.stopped()
}

var errUnreadable = errors.New("the text cannot be read")

// guarded calls a library with a repository's text. The shell's library panics on what it has not implemented, and on some text that it does not expect.
func guarded[T any](call func() (T, error)) (result T, err error) {
	defer func() {
		if recover() != nil {
			err = errUnreadable
		}
	}()
	return call()
}

// shallowReader fails once the parser that calls it has recursed too deeply, since nothing recovers from a stack overflow.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(buffer []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errUnreadable
	}
	return r.Reader.Read(buffer)
}

// rationed gives the values of variables for one word, until they come to maxValue.
func rationed(valueOf func(name string) string) func(name string) string {
	given := 0
	return func(name string) string {
		value := valueOf(name)
		given += len(value)
		if given > maxValue && value != "" {
			return unknown
		}
		return value
	}
}
