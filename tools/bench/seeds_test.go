package main

import "testing"

func TestEachSeedFitsTheSource(t *testing.T) {
	batches, err := readSeeds()
	if err != nil || len(batches) == 0 {
		t.Fatal(batches, err)
	}
	for _, seeds := range batches {
		if err := seededCopy("../..", t.TempDir(), seeds); err != nil {
			t.Error(err)
		}
	}
}
