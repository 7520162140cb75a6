// Package cover reads the coverage of a running Go program, and works out which of its code is the handlers'.
package cover

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// Block is a run of statements that have one counter.
type Block struct {
	// File begins with the import path of its package.
	File, Function                             string
	StartLine, StartColumn, EndLine, EndColumn int
	Statements                                 int
}

// Set is a set of blocks.
type Set map[Block]bool

// Program has the blocks of each function of each package, as the counters number them.
type Program struct {
	hash     []byte
	packages [][][]Block
}

// The layouts are those of Go's internal/coverage, which has had one version since Go 1.20.
const (
	metaStart     = "\x00cvm\x01\x00\x00\x00"
	countersStart = "\x00cwm\x01\x00\x00\x00"
	varintFlavor  = 2
)

var errFormat = errors.New("the coverage is not in a format that hookproof knows")

// ParseMeta reads what runtime/coverage.WriteMeta writes.
func ParseMeta(data []byte) (*Program, error) {
	if !bytes.HasPrefix(data, []byte(metaStart)) {
		return nil, errFormat
	}
	r := &reader{data: data, at: 16}
	count := r.number(8)
	program := &Program{hash: r.take(16)}
	for i := 0; i < count && r.err == nil; i++ {
		r.at = 56 + 8*i
		program.packages = append(program.packages, r.functions(r.number(8)))
	}
	return program, r.err
}

func (r *reader) functions(start int) (functions [][]Block) {
	r.at = start + 40
	offsets := make([]int, r.bounded(r.number(4)))
	for i := range offsets {
		offsets[i] = r.number(4)
	}
	texts := map[int]string{}
	for i := range r.bounded(r.varint()) {
		texts[i] = string(r.take(r.varint()))
	}
	for _, offset := range offsets {
		r.at = start + offset
		blocks := make([]Block, r.bounded(r.varint()))
		function, file := texts[r.varint()], texts[r.varint()]
		for i := range blocks {
			blocks[i] = Block{file, function, r.varint(), r.varint(), r.varint(), r.varint(), r.varint()}
		}
		functions = append(functions, blocks)
	}
	return functions
}

// Blocks lists all of the program's.
func (p *Program) Blocks() []Block { return slices.Concat(slices.Concat(p.packages...)...) }

// ParseCounters reads what runtime/coverage.WriteCounters writes. It leaves out the blocks that have not run.
func (p *Program) ParseCounters(data []byte) (map[Block]int, error) {
	r := &reader{data: data}
	if string(r.take(8)) != countersStart || !bytes.Equal(r.take(16), p.hash) || r.number(1) != varintFlavor {
		return nil, errFormat
	}
	r.at = 32
	entries := r.bounded(r.number(8))
	r.take(r.number(4) + r.number(4)) // the program's arguments
	counts := map[Block]int{}
	for range entries {
		length, pkg, function := r.varint(), r.varint(), r.varint()
		if pkg >= len(p.packages) || function >= len(p.packages[pkg]) || length != len(p.packages[pkg][function]) {
			return nil, errFormat
		}
		for _, block := range p.packages[pkg][function] {
			if count := r.varint(); count > 0 {
				counts[block] = count
			}
		}
	}
	return counts, r.err
}

// reader gives zeros once it has failed.
type reader struct {
	data []byte
	at   int
	err  error
}

func (r *reader) take(length int) []byte {
	if r.err != nil || r.at+length > len(r.data) {
		r.err = errFormat
		return nil
	}
	r.at += length
	return r.data[r.at-length : r.at]
}

// number reads one of a fixed size. None that is read needs more than 32 bits.
func (r *reader) number(size int) int {
	var whole [4]byte
	copy(whole[:], r.take(size))
	return int(binary.LittleEndian.Uint32(whole[:]))
}

func (r *reader) varint() int {
	value, length := binary.Uvarint(r.data[min(r.at, len(r.data)):])
	if length <= 0 || r.take(length) == nil {
		r.err = errFormat
		return 0
	}
	return int(uint32(value))
}

// bounded refuses a count of more items than there are bytes.
func (r *reader) bounded(count int) int {
	if count > len(r.data) {
		r.err = errFormat
		return 0
	}
	return count
}
