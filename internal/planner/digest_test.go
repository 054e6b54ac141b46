package planner

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"transport/internal/entity"
)

func TestTheDigestQuotesAKeyAsEveryReleaseHas(t *testing.T) {
	text := rapid.OneOf(rapid.StringMatching(`[a\\/=*"' \x7f]{0,4}`), rapid.String(), rapid.Just("\xff"))
	d := &digester{}
	rapid.Check(t, func(t *rapid.T) {
		key := entity.KeyOf(rapid.SliceOfN(text, 0, 3).Draw(t, "parts")...)
		if rapid.Bool().Draw(t, "NULL") {
			key = append(key, entity.Part{Null: true})
		}
		if got, want := string(d.quoted(key)), fmt.Sprintf("%q", key); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
