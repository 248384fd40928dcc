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
	"net/http/httptrace"
	"net/url"
	"slices"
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
	pingTimeout    = 5 * time.Second
)

var (
	errSessionEnded = errors.New("the server has ended the session")
	errOtherVersion = errors.New("the server has changed its protocol version")
	errStreamEnded  = errors.New("the server's stream ended without an answer that can be read")
)

// refusingStatuses mean that a server or a proxy rejected a request without acting on it,
// because of its credential, rate, address or form. 406 is not among them,
// because a web framework may give it while it renders the result of a tool that has run.
var refusingStatuses = []int{
	http.StatusTemporaryRedirect, http.StatusPermanentRedirect, http.StatusUnauthorized, http.StatusForbidden,
	http.StatusMethodNotAllowed, http.StatusProxyAuthRequired, http.StatusRequestEntityTooLarge,
	http.StatusRequestURITooLong, http.StatusUnsupportedMediaType, http.StatusMisdirectedRequest, http.StatusTooManyRequests,
	http.StatusRequestHeaderFieldsTooLarge,
}

// StatusError is the HTTP status with which a server rejected a request.
type StatusError int

func (e StatusError) Error() string {
	return fmt.Sprintf("the server said %d %s", int(e), http.StatusText(int(e)))
}

// Remote is a server that speaks streamable HTTP. No redirect is followed, since it
// would take a decided call and the token somewhere else.
type Remote struct {
	URL       string
	Transport http.RoundTripper
	// Header is added to each request, apart from the names that the request has already.
	Header http.Header
	// Token, if not nil, is asked for each request's bearer token.
	Token func() (string, error)
	// Login, in place of Token, may give none, and is asked for another in place of one that got a 401.
	Login func(ctx context.Context, rejected string) (string, error)
}

func (r *Remote) connect(c *Conn) (transport, error) {
	if _, err := url.Parse(r.URL); err != nil {
		return nil, errors.New("the server's address is not a URL")
	}
	return &httpTransport{Remote: r, conn: c}, nil
}

// httpTransport replaces the SDK's transport, which fails every call when one goes wrong.
// Here a failure affects only its own request.
type httpTransport struct {
	*Remote
	conn             *Conn
	session, version atomic.Pointer[string] // set by a handshake
}

// Write returns once a request's answer has been routed, or says why there is none.
func (t *httpTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	body, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	streaming, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, hangUp)
	defer detach()
	request, _ := message.(*jsonrpc.Request)
	header := t.headerFor(request)
	response, err := t.do(streaming, http.MethodPost, header, body)
	if err != nil {
		hangUp()
		return err
	}
	// The stream outlasts the call a little, so that its connection can be used again.
	defer func() {
		go func() {
			defer hangUp()
			defer response.Body.Close()
			defer time.AfterFunc(lingerTimeout, hangUp).Stop()
			_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, maxAnswer))
		}()
	}()
	switch status := response.StatusCode; {
	case slices.Contains(refusingStatuses, status):
		return notRun(withLocation(StatusError(status), response))
	case status == http.StatusNotFound && header[wire.SessionHeader] != nil && t.meansSessionEnded(ctx, request):
		return t.sessionEnded()
	case request == nil || !request.IsCall():
		if status/100 != 2 {
			return noAnswerIn(response)
		}
		return nil
	case request.Method == "tools/list" && status == http.StatusBadRequest && t.version.Load() != nil:
		return t.sessionEnded() // many servers answer in this way after a restart
	}
	if session := response.Header.Get(wire.SessionHeader); request.Method == initializeMethod && session != "" {
		t.session.Store(&session)
	}
	var answer *jsonrpc.Response
	if isStream(response) {
		answer, err = t.awaitAnswer(streaming, request.ID, response.Body)
	} else {
		answer, err = t.readAnswer(request.ID, response)
	}
	if err == nil {
		t.conn.route(answer)
	}
	return err
}

func (t *httpTransport) headerFor(request *jsonrpc.Request) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if request != nil && request.Method != initializeMethod && t.version.Load() == nil {
		header[wire.VersionHeader], header[wire.MethodHeader] = []string{wire.Stateless}, []string{request.Method}
		if r, ok := request.Extra.(*Request); ok && wire.NameMember(r.Method) != "" {
			header[wire.NameHeader] = []string{wire.HeaderText(r.Params.Text(wire.NameMember(r.Method)))}
			maps.Copy(header, r.ParamHeaders.Headers(r.Params.Get("arguments")))
		}
	}
	return header
}

// do sends a request again only after a 401, which means that it was not acted on.
func (t *httpTransport) do(ctx context.Context, method string, header http.Header, body []byte) (response *http.Response, err error) {
	if t.Login == nil {
		return t.roundTrip(ctx, method, header, body)
	}
	token, err := t.Login(ctx, "")
	for isFirst := true; err == nil; isFirst = false {
		if token != "" {
			header.Set("Authorization", "Bearer "+token)
		}
		response, err = t.roundTrip(ctx, method, header, body)
		if err != nil || response.StatusCode != http.StatusUnauthorized || token == "" || !isFirst {
			return response, err
		}
		if token, err = t.Login(ctx, token); token == "" && err == nil {
			return response, nil
		}
		_ = response.Body.Close()
		header = header.Clone() // the transport may still read the old one
	}
	return nil, notRun(err)
}

// roundTrip uses no [http.Client], because its errors would quote the URL, which may hold a key.
func (t *httpTransport) roundTrip(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	// A transport that looked for a connection and got none has sent nothing.
	var looked, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { looked.Store(true) }, GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, method, t.URL, bytes.NewReader(body))
	if err != nil {
		return nil, notRun(err)
	}
	request.Header = header
	for name, values := range t.Header {
		if name = http.CanonicalHeaderKey(name); header[name] == nil {
			header[name] = values
		}
	}
	if session := t.session.Load(); session != nil && !t.conn.IsStateless() {
		header.Set(wire.SessionHeader, *session)
	}
	if version := t.version.Load(); version != nil {
		header.Set(wire.VersionHeader, *version)
	}
	if t.Token != nil {
		token, err := t.Token()
		if err != nil {
			return nil, notRun(err)
		}
		header.Set("Authorization", "Bearer "+token)
	}
	if err := ctx.Err(); err != nil {
		return nil, notRun(err)
	}
	response, err := t.Transport.RoundTrip(request)
	if err != nil && looked.Load() && !connected.Load() || neverConnected(err) {
		return nil, notRun(err)
	}
	return response, err
}

// meansSessionEnded reports whether a request's 404 means that the session is over. A tool
// may answer 404 after it has acted, so a call's 404 counts only if a ping gets one too.
func (t *httpTransport) meansSessionEnded(ctx context.Context, request *jsonrpc.Request) bool {
	if request == nil || !wire.IsDecided(request.Method) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := t.conn.Call(ctx, Request{Method: "ping"})
	return errors.Is(err, errSessionEnded)
}

func (t *httpTransport) sessionEnded() error {
	t.conn.fail(errSessionEnded)
	return notRun(errSessionEnded)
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
	return withLocation(fmt.Errorf("the server said %q, with no JSON-RPC answer", r.Status), r)
}

// withLocation adds where a redirect leads, without the password or query, which may be secret.
func withLocation(err error, r *http.Response) error {
	to, badLocation := r.Location()
	if r.StatusCode/100 != 3 || badLocation != nil {
		return err
	}
	shown := url.URL{Scheme: to.Scheme, Host: to.Host, Path: to.Path}
	return fmt.Errorf("%w; it redirects to %.300q, so give that URL if you trust it", err, shown.String())
}

func (t *httpTransport) readAnswer(id jsonrpc.ID, response *http.Response) (*jsonrpc.Response, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, err
	}
	if body = bytes.TrimSpace(body); bytes.HasPrefix(body, []byte("[")) { // a batch of one
		body = bytes.TrimSuffix(body[1:], []byte("]"))
	}
	message, _ := wire.ParseServerMessage(body)
	answer, _ := message.(*jsonrpc.Response)
	if answer == nil || requestNumber(answer.ID) != requestNumber(id) || response.StatusCode/100 != 2 && answer.Error == nil {
		if response.StatusCode == http.StatusBadRequest && t.conn.IsStateless() { // an older server has taken its place
			t.conn.fail(errOtherVersion)
		}
		return nil, noAnswerIn(response)
	}
	if failure, ok := errors.AsType[*jsonrpc.Error](answer.Error); ok && response.StatusCode == http.StatusBadRequest && t.conn.IsStateless() {
		switch failure.Code { // these are found before a request is acted on
		case sdk.CodeUnsupportedProtocolVersion:
			t.conn.fail(errOtherVersion)
			return nil, notRun(errOtherVersion)
		case sdk.CodeHeaderMismatch:
			return nil, notRun(errors.New("the server wants other headers"))
		}
	}
	return answer, nil
}

// awaitAnswer resumes a stream that is cut, if the server has a handshake and numbers its events.
func (t *httpTransport) awaitAnswer(ctx context.Context, id jsonrpc.ID, body io.Reader) (answer *jsonrpc.Response, err error) {
	take := func(data []byte) bool {
		message, err := wire.ParseServerMessage(data)
		if err != nil {
			answer = recoverAnswer(data)
		} else if answer, _ = message.(*jsonrpc.Response); answer == nil {
			t.conn.routeFrom(t.conn.find(requestNumber(id)), message)
		}
		if answer != nil && !answer.ID.IsValid() {
			answer = &jsonrpc.Response{ID: id, Error: errMalformed}
		}
		return answer != nil && requestNumber(answer.ID) == requestNumber(id) // a stream cannot answer another's call
	}
	stream := eventStream{retry: relistenDelay}
	answered, err := stream.read(body, take)
	for retries := 0; !answered && err == nil; retries++ {
		before := stream.lastID
		if before == "" || t.version.Load() == nil || retries == maxResumptions || !sleep(ctx, stream.retry) {
			return nil, errStreamEnded
		}
		var again bool
		if answered, again, err = t.get(ctx, &stream, take, func(int) {}); !again {
			return nil, errStreamEnded
		} else if stream.lastID != before {
			retries = -1
		}
	}
	return answer, err
}

// get reads a stream from where it stopped, and reports whether asking again could bring more.
func (t *httpTransport) get(ctx context.Context, stream *eventStream, take func([]byte) bool, opened func(status int)) (enough, again bool, _ error) {
	header := http.Header{"Accept": {"text/event-stream"}}
	if stream.lastID != "" {
		header.Set("Last-Event-Id", stream.lastID)
	}
	response, err := t.do(ctx, http.MethodGet, header, nil)
	if err != nil {
		opened(0)
		return false, true, nil
	}
	defer response.Body.Close()
	opened(response.StatusCode)
	if !isStream(response) {
		return false, response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusConflict, nil
	}
	enough, err = stream.read(response.Body, take)
	return enough, true, err
}

// startListening opens the stream before notifications/initialized is sent, since a request
// for roots that the server made at once would be lost. Call retry afterwards, for a server
// that offers the stream only then.
func (t *httpTransport) startListening(ctx context.Context) (retry func()) {
	var reopened atomic.Bool
	first := make(chan int, 1)
	listen := func() (bool, time.Duration) {
		return t.listen(func(status int) {
			if reopened.Swap(true) {
				t.conn.events.ToolsChanged() // listing them also finds out whether the session is gone
			} else {
				first <- status
			}
		})
	}
	go t.conn.keepListening(listen)
	select {
	case status := <-first:
		if status == http.StatusBadRequest {
			return func() { go t.conn.keepListening(listen) }
		}
	case <-time.After(lingerTimeout): // some send their headers only with the first event
	case <-ctx.Done():
	}
	return func() {}
}

// listen reads the stream on which a server with a handshake sends its notifications. It
// does not resume one, as the tools are listed again in any case.
func (t *httpTransport) listen(opened func(status int)) (again bool, after time.Duration) {
	stream := eventStream{retry: relistenDelay}
	_, again, _ = t.get(t.conn.lifetime, &stream, func(data []byte) bool {
		if message, _ := wire.ParseServerMessage(data); message != nil {
			if request, ok := message.(*jsonrpc.Request); ok {
				t.conn.route(request)
			}
		}
		return false
	}, opened)
	return again, max(stream.retry, relistenDelay)
}

// Close tells the server that the session is over. Calls under way carry on.
func (t *httpTransport) Close() error {
	if t.session.Load() == nil || errors.Is(t.conn.Err(), errSessionEnded) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if response, err := t.do(ctx, http.MethodDelete, http.Header{}, nil); err == nil { // otherwise the session expires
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
