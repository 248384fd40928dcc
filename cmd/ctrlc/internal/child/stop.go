package child

import (
	"os"
	"syscall"
	"time"
)

// stop asks a program and all its descendants to end, and kills those that have not
// within the grace period. It follows parents, and makes no process group, since
// that would cut the program off from the terminal and from its caller's signals.
func stop(program *os.Process) error {
	family := family{program.Pid: true}
	family.update()
	if err := program.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	for pid := range family {
		if pid != program.Pid {
			send(pid, syscall.SIGTERM)
		}
	}
	for deadline := time.Now().Add(grace); len(family) > 0 && time.Now().Before(deadline); family.update() {
		time.Sleep(20 * time.Millisecond)
	}
	for pid := range family {
		send(pid, syscall.SIGKILL)
	}
	return nil
}

// family holds the ids of running processes. One stays in it when its parent ends.
type family map[int]bool

// update drops the members that have ended, and adds the descendants of the rest.
func (f family) update() {
	parentOf, children := parents(), map[int][]int{}
	for pid, parent := range parentOf {
		children[parent] = append(children[parent], pid)
	}
	var queue []int
	for pid := range f {
		if _, running := parentOf[pid]; running {
			queue = append(queue, pid)
		}
	}
	for clear(f); len(queue) > 0; queue = queue[1:] {
		if pid := queue[0]; !f[pid] {
			f[pid], queue = true, append(queue, children[pid]...)
		}
	}
}

func send(pid int, signal os.Signal) {
	if process, err := os.FindProcess(pid); err == nil {
		_, _ = process.Signal(signal), process.Release() // it may have ended, or be another user's
	}
}
