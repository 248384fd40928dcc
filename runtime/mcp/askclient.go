package mcp

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// maxShown is the most bytes of a call that a person is asked to read in a dialog.
const maxShown = 16 << 10

// approvalForm has a required field and no default, because some clients accept an empty
// form without showing it.
const approvalForm = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Run this call once"}},"required":["approve"]}`

var questionSecret = sync.OnceValue(rand.Text)

// questionKey names a question to a stateless client. It ties the answer to one request for
// approval, and so to one call. A server cannot guess it, and so cannot collect an answer to
// a question of its own under that name.
func questionKey(approval string) string {
	mac := hmac.New(sha256.New, []byte(questionSecret()))
	mac.Write([]byte(approval))
	return fmt.Sprintf("ctrlc-approval-%.16x", mac.Sum(nil))
}

// mayAskClient is true only on standard streams, where the client is the program that started the gateway.
func (c *call) mayAskClient(ctx context.Context) bool {
	if c.gateway.config.AskClient == nil || clientKindOf(ctx) != stdioClient || c.session == nil {
		return false
	}
	// A client that names no mode of elicitation supports forms.
	if c.version >= wire.Stateless {
		offers, _ := c.meta[sdk.MetaKeyClientCapabilities].(map[string]any)
		modes, ok := offers["elicitation"].(map[string]any)
		// A server's own request is not one that the client could repeat with an answer.
		return ok && c.perform == nil && (modes["form"] != nil || modes["url"] == nil)
	}
	greeting := c.session.InitializeParams()
	if greeting == nil || greeting.Capabilities == nil {
		return false
	}
	modes := greeting.Capabilities.Elicitation
	return modes != nil && (modes.Form != nil || modes.URL == nil)
}

// askClient puts a request for approval to the client's user. It returns as [call.getApproval] does.
func (c *call) askClient(ctx context.Context, required *gate.Refusal) (question wire.Object, _ error) {
	key := questionKey(required.Approval)
	if given, ok := c.inputResponses[key]; ok && c.version >= wire.Stateless {
		answer, _ := given.(*sdk.ElicitResult)
		return nil, c.recordAnswer(ctx, required, answer)
	}
	form, err := c.approvalQuestion(ctx, required.Approval)
	if gate.Reason(err) == gate.ApprovalClosed { // it has just been answered elsewhere, or has expired
		return nil, c.gateway.config.Gate.Wait(ctx, c.who, required.Approval)
	} else if err != nil {
		if reason := gate.Reason(err); reason == "" || reason == gate.NotAnApprover { // other errors may name hosts and paths
			required.Err = fmt.Errorf("the client was not asked: %w", err)
		}
		return nil, required
	}
	if c.version < wire.Stateless {
		return nil, c.elicit(ctx, required, form)
	}
	params, _ := json.Marshal(form) // strings and JSON only
	var asks wire.Object
	if c.roots.declared { // the repeated call must bring them again
		asks, _ = wire.ParseObject(askForRoots.Get("inputRequests"))
	}
	asks = asks.With(key, fmt.Appendf(nil, `{"method":"elicitation/create","params":%s}`, params))
	return wire.Object{{Key: "resultType", Value: []byte(`"input_required"`)}, {Key: "inputRequests", Value: asks.JSON()}}, nil
}

// elicit asks a client with a handshake. The question is withdrawn if the request is
// answered elsewhere, or expires.
func (c *call) elicit(ctx context.Context, required *gate.Refusal, form *sdk.ElicitParams) error {
	asking, stop := context.WithCancel(ctx)
	defer stop()
	answers := make(chan *sdk.ElicitResult, 1)
	go func() {
		defer stop()
		answer, _ := c.session.Elicit(asking, form) // nil after an error
		answers <- answer
	}()
	if err := c.waitForAnswer(asking, required, gate.Wording{Advice: gate.AdviceKeptOpen}); gate.Reason(err) != gate.ApprovalRequired {
		return err
	}
	return c.recordAnswer(ctx, required, <-answers)
}

// recordAnswer gives the gate a clear yes or no. Anything else leaves the request pending.
func (c *call) recordAnswer(ctx context.Context, required *gate.Refusal, answer *sdk.ElicitResult) error {
	switch {
	case answer == nil || ctx.Err() != nil:
		return required
	case answer.Action == "accept" && answer.Content["approve"] == true:
		return c.gateway.config.Gate.Answer(ctx, c.who, required.Approval, true)
	case answer.Action == "decline", answer.Action == "accept" && answer.Content["approve"] == false:
		return c.gateway.config.Gate.Answer(ctx, c.who, required.Approval, false)
	}
	return required
}

// approvalQuestion shows the whole call, or fails.
func (c *call) approvalQuestion(ctx context.Context, id string) (*sdk.ElicitParams, error) {
	approval, err := c.gateway.config.Gate.Question(ctx, c.who, id)
	if err != nil {
		return nil, err
	}
	shown, err := c.gateway.config.AskClient(approval)
	switch {
	case err != nil:
		return nil, err
	case len(shown) > maxShown:
		return nil, fmt.Errorf("the call takes over %d KiB to show", maxShown>>10)
	case shown == "" || strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }):
		return nil, fmt.Errorf("the request %s is not shown in printable ASCII", id)
	}
	// Some clients render Markdown, in which indented lines are literal. The last line shows that nothing was cut.
	indented := strings.ReplaceAll("\n"+strings.TrimSuffix(shown, "\n"), "\n", "\n    ")
	author := "agent"
	if c.perform != nil {
		author = "server"
	}
	message := "ctrlc: the policy needs your approval for this call. The " + author + " wrote its arguments.\n" + indented + "\n\nThat is the whole call."
	return &sdk.ElicitParams{Mode: "form", Message: message, RequestedSchema: json.RawMessage(approvalForm)}, nil
}
