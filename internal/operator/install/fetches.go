package install

import (
	"os"
	"syscall"

	"github.com/prometheus/procfs"
)

// InterruptFetches ends the git with which kustomize is fetching a remote base, so that kustomize
// fails and removes the clone. Ctrl-C reaches that git by itself; a signal to this process alone does not.
func InterruptFetches() {
	if kustomizing.TryLock() {
		kustomizing.Unlock()
		return
	}
	processes, _ := procfs.AllProcs() // none but on Linux
	children := map[int][]procfs.ProcStat{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	// kustomize reads git's output to its end, and git's helpers hold it open too.
	var interrupt func(pid int)
	interrupt = func(pid int) {
		for _, child := range children[pid] {
			interrupt(child.PID)
		}
		_ = syscall.Kill(pid, syscall.SIGTERM) // it may have ended since
	}
	for _, child := range children[os.Getpid()] {
		if child.Comm == "git" {
			interrupt(child.PID)
		}
	}
}
