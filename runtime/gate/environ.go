package gate

import (
	"os"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// Environ returns the environment for a program that runs behind the gate. See [Environ].
func (h *Host) Environ() []string { return Environ(h.config.Store) }

// Environ returns this process's environment without what would let a child reach the
// store, which may be empty if there is none. It lacks every CTRLC_* variable and, if
// the store is on PostgreSQL, every PG* variable and any that holds the store's URL. It also
// lacks the credentials for a telemetry collector, with which a child could forge events.
func Environ(location string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasPrefix(name, "CTRLC_") ||
			strings.HasPrefix(name, "OTEL_EXPORTER_") && (strings.HasSuffix(name, "_HEADERS") || strings.Contains(name, "_CLIENT_")) ||
			store.IsURL(location) && (strings.HasPrefix(name, "PG") || strings.Contains(variable, location))
	})
}
