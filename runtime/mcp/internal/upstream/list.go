package upstream

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	maxPages     = 10_000
	maxListBytes = 64 << 20
	maxIdlePages = 100 // in a row that bring nothing new
)

// List is every page of a list.
type List struct {
	// Items are as the server wrote them, and may be anything. Each is there once.
	Items []jsontext.Value
	// TTL is the shortest time above zero for which a page may be kept, or zero.
	TTL time.Duration
}

// ListTools returns no tools for a server that has only resources or prompts.
func (c *Conn) ListTools(ctx context.Context) (List, error) {
	list, err := c.List(ctx, "tools/list", "tools")
	if IsUnknownMethod(err) && !c.Has("tools") && (c.Has("resources") || c.Has("prompts")) {
		return List{}, nil
	}
	return list, err
}

// IsUnknownMethod reports whether err says that the server has no such method.
func IsUnknownMethod(err error) bool {
	failure, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && failure.Code == jsonrpc.CodeMethodNotFound
}

// List reads a member of each page until the cursor is missing, null or one that it has used before.
func (c *Conn) List(ctx context.Context, method, member string) (List, error) {
	var list List
	request := Request{Method: method}
	listed, followed := map[string]bool{}, map[string]bool{}
	for size, idle := 0, 0; len(followed) < maxPages && size <= maxListBytes; {
		page, err := c.Call(ctx, request)
		if err != nil && string(request.Params.Get("cursor")) == `""` && ctx.Err() == nil && c.Err() == nil {
			return list, nil // the empty cursor was meant as the end
		} else if err != nil {
			return list, err
		}
		var items []jsontext.Value
		if text := page.Get(member); text != nil && json.Unmarshal(text, &items, wire.Tolerant) != nil {
			return list, errors.New("its answer is not a list of " + member)
		}
		idle++
		for _, item := range items {
			if size += len(item); !listed[string(item)] {
				listed[string(item)], list.Items, idle = true, append(list.Items, item), 0
			}
		}
		ms, _ := strconv.ParseInt(string(page.Get("ttlMs")), 10, 32)
		if ttl := time.Duration(ms) * time.Millisecond; ttl > 0 && (list.TTL == 0 || ttl < list.TTL) {
			list.TTL = ttl
		}
		cursor := string(page.Get("nextCursor"))
		if cursor == "" || cursor == "null" || cursor == `""` && !c.IsStateless() || followed[cursor] || idle == maxIdlePages {
			return list, nil
		}
		followed[cursor], size = true, size+len(cursor)
		request.Params = wire.Object{}.With("cursor", []byte(cursor))
	}
	return list, fmt.Errorf("the list has more than %d pages or %d MiB", maxPages, maxListBytes>>20)
}
