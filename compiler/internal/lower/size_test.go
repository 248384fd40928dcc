package lower

import (
	"fmt"
	"testing"

	"github.com/ctrlc-policy/ctrlc/lang"
)

func TestDerivedSizeIsJustBelowTheRealOne(t *testing.T) {
	template := lang.TaskTemplate{Ceiling: []lang.Capability{{Name: "kept"}, {Name: "lost"}}}
	for i := range lang.MaxDerivedEvents {
		template.Events = append(template.Events, lang.Event{Name: fmt.Sprint("a-long-name-for-event-", i), Remove: []string{"lost"}})
		estimate := derivedSize(&template)
		template.DeriveStates()
		if size := encodedSize(&template.States) + encodedSize(&template.Transitions); estimate > size || estimate < size/2 {
			t.Errorf("%d events: estimated %d bytes of %d", i+1, estimate, size)
		}
	}
}
