package check

import "github.com/hookproof/hookproof/internal/model/webhooks"

// Fault is something that is broken on purpose.
type Fault interface{ isFault() }

// WrongBundle overwrites the entries' caBundles.
type WrongBundle struct {
	Entries webhooks.Entries
	Bundle  []byte
	// Frozen keeps everyone else from repairing them.
	Frozen bool
}

// Bypass has the entries, and all of the operator's admission policies, leave out the requests that are Unchecked, whoever would undo that.
type Bypass struct{ Entries webhooks.Entries }

// DeletedConfigurations removes the entries' holders.
type DeletedConfigurations struct{ Entries webhooks.Entries }

// MisdirectedRules points an entry's rules at a resource that does not exist.
type MisdirectedRules struct{ Entry webhooks.Entry }

// DeletedSecret removes a backend's Secret.
type DeletedSecret struct{ Backend *webhooks.Backend }

// DamagedSecret overwrites some keys of a backend's Secret.
type DamagedSecret struct {
	Backend *webhooks.Backend
	Data    map[string][]byte
}

// LateSecret puts a backend's Secret back as a first install finds it.
type LateSecret struct {
	Backend *webhooks.Backend
	// Data is nil for a Secret that does not exist yet.
	Data map[string][]byte
	// Frozen keeps everyone else from making or filling it.
	Frozen bool
}

// PausedOLM keeps OLM from answering other faults with a rollout. It is only for a cluster of hookproof's own.
type PausedOLM struct{}

func (PausedOLM) isFault()             {}
func (LateSecret) isFault()            {}
func (WrongBundle) isFault()           {}
func (Bypass) isFault()                {}
func (DeletedConfigurations) isFault() {}
func (MisdirectedRules) isFault()      {}
func (DeletedSecret) isFault()         {}
func (DamagedSecret) isFault()         {}
