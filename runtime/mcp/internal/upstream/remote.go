package upstream

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	maxResumptions = 5 // in a row that bring no event
	lingerTimeout  = time.Second
)

var (
	errSessionEnded = errors.New("the server has ended the session")
	errOtherVersion = errors.New("the server has changed its protocol version")
	errStreamEnded  = errors.New("the server's stream ended without an answer that can be read")
)

// Remote is a server that speaks streamable HTTP. No redirect is followed, since it
// would take a decided call and the token somewhere else.
type Remote struct {
	URL       string
	Transport http.RoundTripper
	// Token, if not nil, is asked for each request's bearer token.
	Token func() (string, error)
}

func (r *Remote) connect(l *Link) (connection, error) {
	if _, err := url.Parse(r.URL); err != nil {
		return nil, errors.New("the server's address is not a URL")
	}
	return &remoteConn{Remote: r, link: l}, nil
}

// remoteConn takes the place of the SDK's transport, which fails every call when
// one goes wrong. Here each request has its own fate.
type remoteConn struct {
	*Remote
	link             *Link
	session, version atomic.Pointer[string] // set by a handshake
}

// Write returns once a request's answer has been routed, or says why there is none.
func (c *remoteConn) Write(ctx context.Context, message jsonrpc.Message) error {
	body, err := wire.Encode(message)
	if err != nil {
		return err
	}
	// The stream outlasts the call a little, so that its connection can be used again.
	streaming, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	detach := context.AfterFunc(ctx, hangUp)
	defer detach()

	request, _ := message.(*jsonrpc.Request)
	header := c.headerFor(request)
	response, err := c.do(streaming, http.MethodPost, header, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound && header[wire.SessionHeader] != nil && c.isAboutSession(ctx, request) {
		return c.sessionEnded()
	}
	if request == nil || !request.IsCall() {
		if response.StatusCode/100 != 2 {
			return noAnswerIn(response)
		}
		return nil
	}
	if session := response.Header.Get(wire.SessionHeader); request.Method == "initialize" && session != "" {
		c.session.Store(&session)
	}
	if request.Method == "tools/list" && response.StatusCode == http.StatusBadRequest && c.version.Load() != nil {
		return c.sessionEnded() // which is how many servers say it, after a restart
	}
	var answer *jsonrpc.Response
	if isStream(response) {
		answer, err = c.awaitAnswer(streaming, request.ID, response.Body)
	} else {
		answer, err = c.readAnswer(request.ID, response)
	}
	if err != nil {
		return err
	}
	if request.Method == "initialize" {
		result, _ := wire.ResultOf(answer) // the SDK judges it
		c.version.Store(new(result.Text("protocolVersion")))
	}
	detach()
	c.link.route(answer)
	defer time.AfterFunc(lingerTimeout, hangUp).Stop()
	_, _ = io.Copy(io.Discard, response.Body)
	return nil
}

func (c *remoteConn) headerFor(request *jsonrpc.Request) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if request != nil && request.Method != "initialize" && c.version.Load() == nil {
		header[wire.VersionHeader], header[wire.MethodHeader] = []string{wire.Stateless}, []string{request.Method}
		if r, ok := request.Extra.(*Request); ok && r.Method == "tools/call" {
			header[wire.NameHeader] = []string{wire.HeaderText(r.Params.Text("name"))}
			maps.Copy(header, r.Mirrors.Headers(r.Params.Get("arguments")))
		}
	}
	return header
}

// do goes straight to the transport. A client's errors would quote the URL, which may hold a key.
func (c *remoteConn) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if session := c.session.Load(); session != nil {
		header.Set(wire.SessionHeader, *session)
	}
	if version := c.version.Load(); version != nil {
		header.Set(wire.VersionHeader, *version)
	}
	if c.Token != nil {
		token, err := c.Token()
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
		}
		header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.Transport.RoundTrip(request)
	if neverConnected(err) {
		return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
	}
	return response, err
}

// isAboutSession reports whether a request's 404 means that the session is over. A tool
// may give one of its own after it has acted, so for a call a ping must get one too.
func (c *remoteConn) isAboutSession(ctx context.Context, request *jsonrpc.Request) bool {
	if request == nil || request.Method != "tools/call" {
		return true
	}
	_, err := c.link.Call(ctx, Request{Method: "ping"})
	return errors.Is(err, errSessionEnded)
}

func (c *remoteConn) sessionEnded() error {
	c.link.fail(errSessionEnded)
	return fmt.Errorf("%w: %w", ErrNotRun, errSessionEnded)
}

func neverConnected(err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || isNetwork && (failure.Op == "dial" || failure.Op == "proxyconnect")
}

func isStream(r *http.Response) bool {
	return r.StatusCode == http.StatusOK && strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "text/event-stream")
}

func noAnswerIn(r *http.Response) error {
	return fmt.Errorf("the server said %q, with no JSON-RPC answer", r.Status)
}

func (c *remoteConn) readAnswer(id jsonrpc.ID, response *http.Response) (*jsonrpc.Response, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, err
	}
	message, _ := wire.ParseAnswer(body)
	answer, _ := message.(*jsonrpc.Response)
	if answer == nil || answer.ID != id || response.StatusCode != http.StatusOK && answer.Error == nil {
		if response.StatusCode == http.StatusBadRequest && c.link.IsStateless() { // an older server has taken its place
			c.link.fail(errOtherVersion)
		}
		return nil, noAnswerIn(response)
	}
	if failure, ok := errors.AsType[*jsonrpc.Error](answer.Error); ok && response.StatusCode == http.StatusBadRequest && c.link.IsStateless() {
		switch failure.Code { // these are found before a request is acted on
		case sdk.CodeUnsupportedProtocolVersion:
			c.link.fail(errOtherVersion)
			return nil, fmt.Errorf("%w: %w", ErrNotRun, errOtherVersion)
		case sdk.CodeHeaderMismatch:
			return nil, fmt.Errorf("%w: the server wants other headers", ErrNotRun)
		}
	}
	return answer, nil
}

// awaitAnswer resumes a stream that is cut, if the server has a handshake and numbers its events.
func (c *remoteConn) awaitAnswer(ctx context.Context, id jsonrpc.ID, body io.Reader) (answer *jsonrpc.Response, err error) {
	take := func(data []byte) bool {
		message, err := wire.ParseAnswer(data)
		if err != nil {
			answer = salvage(data)
		} else if answer, _ = message.(*jsonrpc.Response); answer == nil {
			c.link.route(message)
		}
		if answer != nil && !answer.ID.IsValid() {
			answer = &jsonrpc.Response{ID: id, Error: errMalformed}
		}
		return answer != nil && answer.ID == id // a stream cannot answer another's call
	}
	stream := eventStream{retry: relistenDelay}
	answered, err := stream.read(body, take)
	for vain := 0; !answered && err == nil; vain++ {
		before := stream.lastID
		if before == "" || c.version.Load() == nil || vain == maxResumptions || !sleep(ctx, stream.retry) {
			return nil, errStreamEnded
		}
		var again bool
		if answered, again, err = c.get(ctx, &stream, take); !again {
			return nil, errStreamEnded
		} else if stream.lastID != before {
			vain = -1
		}
	}
	return answer, err
}

// get reads a stream from where it stopped, and reports whether asking again could bring more.
func (c *remoteConn) get(ctx context.Context, stream *eventStream, take func([]byte) bool) (enough, again bool, _ error) {
	header := http.Header{"Accept": {"text/event-stream"}}
	if stream.lastID != "" {
		header.Set("Last-Event-Id", stream.lastID)
	}
	response, err := c.do(ctx, http.MethodGet, header, nil)
	if err != nil {
		return false, true, nil
	}
	defer response.Body.Close()
	if stream.lastID == "" {
		c.link.events.ToolsChanged() // listing them also finds out whether the session is gone
	}
	if !isStream(response) {
		return false, response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusConflict, nil
	}
	enough, err = stream.read(response.Body, take)
	return enough, true, err
}

// listen reads the stream on which a server with a handshake sends its notices. It
// does not resume one, as the tools are listed again in any case.
func (c *remoteConn) listen() (again bool, after time.Duration) {
	stream := eventStream{retry: relistenDelay}
	_, again, _ = c.get(c.link.alive, &stream, func(data []byte) bool {
		if message, _ := wire.ParseAnswer(data); message != nil {
			if request, ok := message.(*jsonrpc.Request); ok {
				c.link.route(request)
			}
		}
		return false
	})
	return again, max(stream.retry, relistenDelay)
}

// Close tells the server that the session is over. Calls under way carry on.
func (c *remoteConn) Close() error {
	if c.session.Load() == nil || errors.Is(c.link.Err(), errSessionEnded) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if response, err := c.do(ctx, http.MethodDelete, http.Header{}, nil); err == nil { // or it ends in its own time
		return response.Body.Close()
	}
	return nil
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
