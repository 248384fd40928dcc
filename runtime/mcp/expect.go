package mcp

import (
	"bufio"
	"bytes"
	"io"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// firstMessageTimeout can be short, since a client writes as soon as it has started the gateway.
const firstMessageTimeout = time.Second

// Expect is for a gateway that will serve one client, which writes to in. It looks at the
// client's first message, so that [Open] greets the server as that client would: in its
// generation of the protocol, and with only the capabilities that it has. Give the result to
// [Gateway.Serve] in place of in.
func (c *Config) Expect(in io.Reader) io.Reader {
	first := &firstLine{rest: bufio.NewReader(in), read: make(chan struct{})}
	go func() {
		defer close(first.read)
		line, _ := first.rest.ReadSlice('\n') // an error comes again with the next read
		first.line.Write(line)
	}()
	select {
	case <-first.read:
	case <-time.After(firstMessageTimeout):
		return first
	}
	if request, _ := wire.ParseRequest(bytes.TrimSpace(first.line.Bytes())); request != nil && request.Method != "ping" {
		meta, _ := request.Meta()
		offers := meta.Get(sdk.MetaKeyClientCapabilities)
		if c.handshakeFirst = request.Method == "initialize"; c.handshakeFirst {
			offers = request.Members.Get("capabilities")
		}
		capabilities, _ := wire.ParseObject(offers)
		c.withoutRoots, c.expected = capabilities.Get("roots") == nil, capabilities
	}
	return first
}

// firstLine is a stream whose first line has been read ahead.
type firstLine struct {
	read chan struct{}
	line bytes.Buffer
	rest *bufio.Reader
}

func (f *firstLine) Read(p []byte) (int, error) {
	if <-f.read; f.line.Len() > 0 {
		return f.line.Read(p)
	}
	return f.rest.Read(p)
}
