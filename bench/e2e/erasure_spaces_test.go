package e2e

import (
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAnExternalIDWithSpacesAroundItIsErased(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	for _, id := range []string{"ann ", "bob"} {
		st.Create(t, s.API, st.Object{"url": "https://shop.example/", "external_id": id})
	}
	st.Do(t, s.API, "POST", "/v1/erasures", st.Object{"external_ids": []string{"ann ", " bob", " nobody"}})
	receipt := func() string { return st.Do(t, s.API, "GET", "/v1/erasures/1", nil).Body }
	st.Eventually(t, "the job is done", func() bool { return strings.Contains(receipt(), `"state":"done"`) })
	wantWords(t, receipt(), `"people":3,"not_found":1,"links":2,`)
}
