package value

// Keys remembers the keys of the last map of some kind. Calls to one tool mostly
// have the same keys, and looking those up is quicker than walking the map and
// checking each key again. It changes no result. The zero Keys is ready.
type Keys struct {
	count int
	size  int // in bytes
	mixed bool
	names [smallObject]string // distinct, and valid UTF-8
}

// ObjectLike is [Arena.Object] for a map that has no keys but likely's. It
// reports false for any other, and for one that Object refuses. Each call spoils
// the object that the last one made.
func (a *Arena) ObjectLike(likely *Keys, m map[string]any, depth int) (Value, bool) {
	n := len(m)
	if n > likely.count || depth <= 0 {
		return Value{}, false
	}
	a.room = MaxSize - likely.size - 2*n
	for i := range min(n, smallObject) { // which spares the bounds checks
		x, ok := m[likely.names[i]]
		if !ok {
			if x, ok = likely.bringForward(i, m); !ok {
				return Value{}, false
			}
		}
		member := &a.outermost[i]
		member.Key = likely.names[i]
		switch x := x.(type) {
		case string:
			member.Value = OfString(x)
			if a.room -= len(x); a.room < 0 || !IsText(x) {
				return Value{}, false
			}
		case int:
			member.Value = OfInt(int64(x))
		case int64:
			member.Value = OfInt(x)
		case bool:
			member.Value = OfBool(x)
		default:
			var err error
			if member.Value, err = a.convert(x, depth-1); err != nil {
				return Value{}, false
			}
		}
	}
	a.mixedKeys = a.mixedKeys || likely.mixed
	return ofSmallObject(a.outermost[:n]), true
}

// bringForward finds a later name that m has, and swaps it with the one at i.
func (k *Keys) bringForward(i int, m map[string]any) (any, bool) {
	for j := i + 1; j < k.count; j++ {
		if x, ok := m[k.names[j]]; ok {
			k.names[i], k.names[j] = k.names[j], k.names[i]
			return x, true
		}
	}
	return nil, false
}

// Learn remembers the keys of an object, if they are few and short. Where copies
// has a key, that copy is kept and put first, for [Value.FindSame].
func (k *Keys) Learn(object Value, copies map[string]string) {
	const longKeys = 512 // not worth keeping alive
	members := object.Members()
	if len(members) > smallObject {
		return
	}
	next := Keys{count: len(members)}
	first, last := 0, len(members)-1
	for i := range members {
		key := members[i].Key
		if known, ok := copies[key]; ok {
			next.names[first], first = known, first+1
		} else {
			next.names[last], last = key, last-1
		}
		next.size, next.mixed = next.size+len(key), next.mixed || !IsPlain(key)
	}
	if next.size <= longKeys {
		*k = next
	}
}
