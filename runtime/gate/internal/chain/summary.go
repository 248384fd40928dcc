package chain

import (
	"encoding/binary"
	"hash/fnv"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// blockEvents is about how many events one summary stands for. An index with an entry for
// each commit would be a third as large as the log, and summaries are under a hundredth.
const blockEvents = 64

// summary lets a search skip a block of rows. It has their latest time, and a Bloom
// filter of their agents and actions.
type summary struct {
	latest int64
	filter [32]byte
}

func (s *summary) add(e *audit.Event) {
	s.latest = max(s.latest, e.Time.UnixMicro())
	if e.Subject != nil {
		s.addName('g', e.Subject.Agent)
	}
	s.addName('c', e.Action)
}

func (s *summary) addName(kind byte, name string) {
	if name == "" {
		return
	}
	hash := fnv.New64a()
	_, _ = hash.Write(append([]byte(name), kind)) // it cannot fail
	sum := hash.Sum64()
	sum = (sum ^ sum>>32) * 0x9e3779b97f4a7c15 // FNV alone leaves similar names with similar bits
	for range 4 {
		bit := byte(sum >> 56)
		s.filter[bit/8] |= 1 << (bit % 8)
		sum <<= 8
	}
}

func (s *summary) append(dst []byte) []byte {
	return binary.AppendVarint(append(dst, s.filter[:]...), s.latest)
}

// readSummary makes a damaged summary match every search, so that no event is hidden.
func readSummary(data []byte) (s summary) {
	if len(data) > len(s.filter) {
		s.latest, _ = binary.Varint(data[copy(s.filter[:], data):])
		return s
	}
	for i := range s.filter {
		s.filter[i] = 0xff
	}
	s.latest = 1 << 62
	return s
}

// MayHold returns a test of a [Row.Summary]. It is false only if the block has no event
// from since on with that agent and action, of which each may be zero.
func MayHold(since time.Time, agent, action string) func([]byte) bool {
	var want summary
	want.add(&audit.Event{Time: since, Subject: &audit.Subject{Agent: agent}, Action: action})
	return func(data []byte) bool {
		have := readSummary(data)
		for i, bits := range want.filter {
			if have.filter[i]&bits != bits {
				return false
			}
		}
		return have.latest >= want.latest
	}
}
