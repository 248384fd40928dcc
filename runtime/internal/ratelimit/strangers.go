package ratelimit

import (
	"net/http"
	"net/netip"
	"time"
)

const (
	strangerRate = 10
	strangerWait = time.Second
)

// Strangers slows down an address that keeps sending bad credentials. It refuses
// nothing unchecked, since behind a proxy the good callers have that address too.
type Strangers struct{ failures *Limiter }

// NewStrangers returns one that has seen no failure.
func NewStrangers() *Strangers { return &Strangers{New(strangerRate)} }

// Pace counts a request whose credential was bad, and waits if there have been too many.
func (s *Strangers) Pace(r *http.Request) {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // those without one count together
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64)) // an IPv6 host has that much to choose from
	if s.failures.Allow(network.String(), "", time.Now()) {
		return
	}
	select {
	case <-r.Context().Done():
	case <-time.After(strangerWait):
	}
}
