package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// A greeting is the first request of a connection. Versions with a handshake know only
// initialize, and later ones only server/discover.
const (
	initializeMethod = "initialize"
	discoverMethod   = "server/discover"
)

const (
	// A server that is silent for this long is sent the other greeting too. The first
	// stays pending, since the server may still be starting. Few servers ignore initialize.
	discoverTimeout   = 2 * time.Second
	initializeTimeout = 10 * time.Second
	// hangTimeout is how long to wait before assuming that server/discover made a child hang.
	hangTimeout = 40 * time.Second
)

// Client is how the gateway presents itself to a server.
type Client struct {
	Info *sdk.Implementation
	// HandshakeFirst greets a child with initialize before it tries server/discover.
	HandshakeFirst bool
	// Roots tells a server with a handshake that it may ask for them.
	Roots bool
	// Offers are the other capabilities that such a server is told of.
	Offers wire.Object
}

// Connect agrees on a version with the server, for as long as ctx lasts. A child that
// exits or hangs on a greeting that it does not know is started once more.
func Connect(ctx context.Context, client Client, server Server, events Events) (*Conn, error) {
	_, isChild := server.(*Child)
	g := &negotiator{first: discoverMethod, tryOtherOnSilence: true}
	if isChild && client.HandshakeFirst {
		g.first = initializeMethod
	}
	attempt := ctx
	if isChild && g.first == discoverMethod {
		var cancel context.CancelFunc
		attempt, cancel = context.WithTimeout(ctx, hangTimeout)
		defer cancel()
	}
	c, err := g.connect(attempt, client, server, events)
	if err != nil && isChild && ctx.Err() == nil {
		g = &negotiator{first: cmp.Or(g.preferred, otherGreeting(g.first))}
		c, err = g.connect(ctx, client, server, events)
	}
	return c, err
}

func otherGreeting(method string) string {
	if method == initializeMethod {
		return discoverMethod
	}
	return initializeMethod
}

// negotiator makes one attempt to connect.
type negotiator struct {
	first             string
	tryOtherOnSilence bool   // otherwise the other greeting is sent only after an error
	preferred         string // the greeting for a second attempt, if this attempt found out which
}

// greetingResult is the answer to a greeting.
type greetingResult struct {
	method string
	result wire.Object
	err    error
}

func (g *negotiator) connect(ctx context.Context, client Client, server Server, events Events) (*Conn, error) {
	c, err := open(ctx, client, server, events)
	if err != nil {
		return nil, err
	}
	answer := g.greet(ctx, c)
	if answer.err == nil {
		answer.err = c.begin(ctx, answer)
	}
	if answer.err != nil {
		return nil, errors.Join(answer.err, c.Close())
	}
	return c, nil
}

func (g *negotiator) greet(ctx context.Context, c *Conn) greetingResult {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan greetingResult, 2)
	ask := func(method string) { answers <- c.greet(ctx, method) }
	var silence <-chan time.Time
	if g.tryOtherOnSilence && g.first == discoverMethod {
		silence = time.After(discoverTimeout)
	} else if g.tryOtherOnSilence {
		silence = time.After(initializeTimeout)
	}
	go ask(g.first)
	select {
	case answer := <-answers:
		if answer.err == nil || c.Err() != nil {
			return answer
		}
		return better(answer, c.greet(ctx, otherGreeting(g.first)))
	case <-silence:
	}
	g.preferred = initializeMethod
	go ask(otherGreeting(g.first))
	answer := <-answers
	if answer.err != nil {
		answer = better(answer, <-answers)
	} else if answer.method == g.first && !c.isRemote() {
		// The child was only slow, and has the second greeting still to read. It may exit on that.
		select {
		case second := <-answers:
			answer = better(answer, second)
		case <-time.After(discoverTimeout):
		}
	}
	if answer.err == nil {
		g.preferred, answer.err = answer.method, c.Err()
	}
	return answer
}

// better returns the answer to server/discover if that succeeded, and otherwise the answer to initialize.
func better(a, b greetingResult) greetingResult {
	if b.method == discoverMethod {
		a, b = b, a
	}
	if a.err == nil {
		return a
	}
	return b
}

func (c *Conn) greet(ctx context.Context, method string) greetingResult {
	request := Request{Method: method}
	if method == initializeMethod {
		request.Params = request.Params.With("protocolVersion", wire.Quote(wire.LastHandshake)).
			With("capabilities", capabilities(c.client.Offers, c.client.Roots, `{"listChanged":true}`)).With("clientInfo", c.info)
	}
	result, err := c.Call(ctx, request)
	if err != nil {
		return greetingResult{method, nil, fmt.Errorf("%s: %w", method, err)}
	}
	var versions []string
	_ = json.Unmarshal(result.Get("supportedVersions"), &versions) // a list that cannot be read has none
	if version := result.Text("protocolVersion"); method == initializeMethod && (version == "" || version >= wire.Stateless) ||
		method == discoverMethod && !slices.Contains(versions, wire.Stateless) {
		err = fmt.Errorf("%s: the server names no version of the protocol that is known", method)
	}
	return greetingResult{method, result, err}
}

func capabilities(offers wire.Object, hasRoots bool, roots string) []byte {
	if hasRoots {
		offers = offers.With("roots", []byte(roots))
	}
	return offers.JSON()
}

// Has reports whether the server has declared a capability, given the path to it.
func (c *Conn) Has(path ...string) bool { return c.capabilities.Has(path...) }

// begin completes the handshake from the server's answer. Malformed members count as absent.
func (c *Conn) begin(ctx context.Context, answer greetingResult) error {
	c.capabilities, _ = wire.ParseObject(answer.result.Get("capabilities"))
	announces := c.announcedLists() != nil
	c.Instructions, c.version = answer.result.Text("instructions"), answer.result.Text("protocolVersion")
	if answer.method == discoverMethod {
		c.version = wire.Stateless
		c.stateless.Store(true)
		c.AlsoHasHandshake = bytes.Contains(answer.result.Get("supportedVersions"), wire.Quote(wire.LastHandshake))
		if announces {
			go c.keepListening(c.subscribe)
		}
		return nil
	}
	c.supportsLogs = c.Has("logging")
	if remote, ok := c.transport.(*httpTransport); ok {
		remote.version.Store(&c.version)
		if announces || c.client.Roots || c.client.Offers != nil || c.Has("resources", "subscribe") {
			defer remote.startListening(ctx)()
		}
	}
	return c.Notify(ctx, "notifications/initialized", nil)
}
