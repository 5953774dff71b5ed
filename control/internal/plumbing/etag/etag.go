package etag

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"pipit/control/internal/plumbing/problem"
)

// Of returns the entity tag of some plain data.
func Of[State any](state State) string {
	text, _ := json.Marshal(state)
	digest := sha256.Sum256(text)
	return fmt.Sprintf(`"%x"`, digest[:12])
}

type conditionKey struct{}

// Require adds the value of an If-Match header to a context. An empty one requires nothing.
func Require(ctx context.Context, ifMatch string) context.Context {
	return context.WithValue(ctx, conditionKey{}, ifMatch)
}

// Check refuses a change to a thing whose tag is not one that the context requires.
func Check(ctx context.Context, tag string) error {
	ifMatch, _ := ctx.Value(conditionKey{}).(string)
	if ifMatch == "" || ifMatch == "*" {
		return nil
	}
	for wanted := range strings.SplitSeq(ifMatch, ",") {
		if strings.TrimSpace(wanted) == tag {
			return nil
		}
	}
	return &problem.Error{
		Kind: problem.KindOutdated,
		Message: "If-Match is not the present ETag, so nothing was changed; " +
			"read it again, and send its ETag with the quotes",
	}
}
