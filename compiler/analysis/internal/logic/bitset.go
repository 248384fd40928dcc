package logic

import (
	"iter"
	"math/bits"
)

// rowSet has a bit for each row of an index.
type rowSet []uint64

func (s rowSet) add(i int) { s[i/64] |= 1 << (i % 64) }

// from yields the members that are not below start, in order.
func (s rowSet) from(start int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w := start / 64; w < len(s); w++ {
			for word := s[w] & (^uint64(0) << max(start-w*64, 0)); word != 0; word &= word - 1 {
				if !yield(w*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// bucketSet has a bit for each bucket of a column.
type bucketSet [maxBuckets / 64]uint64

var everyBucket = bucketSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

// add adds the buckets [from, to).
func (s *bucketSet) add(from, to int) {
	for w := range s {
		s[w] |= (^uint64(0) << max(from-w*64, 0)) &^ (^uint64(0) << max(to-w*64, 0))
	}
}

// changes yields each bucket that is a member when the one before is not, or the reverse.
func (s bucketSet) changes() iter.Seq[int] {
	var carry uint64
	for w, word := range s {
		s[w], carry = word^(word<<1|carry), word>>63
	}
	return rowSet(s[:]).from(0)
}
