package googletest

import (
	"encoding/json"
	"net/http"

	"google.golang.org/protobuf/encoding/protowire"
)

// status is one of google.rpc.Code.
type status struct {
	name         string
	number, http int
}

var (
	invalidArgument   = status{"INVALID_ARGUMENT", 3, http.StatusBadRequest}
	permissionDenied  = status{"PERMISSION_DENIED", 7, http.StatusForbidden}
	resourceExhausted = status{"RESOURCE_EXHAUSTED", 8, http.StatusTooManyRequests}
	unavailable       = status{"UNAVAILABLE", 14, http.StatusServiceUnavailable}
)

func reply(w http.ResponseWriter, code int, answer any) {
	if message, ok := answer.(protobuf); ok {
		w.Header().Set("Content-Type", "application/x-protobuf")
		w.WriteHeader(code)
		_, _ = w.Write(message)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(answer)
}

// refuse answers with an error, in the form of an API whose answers are of type A.
func refuse[A any](w http.ResponseWriter, why status, message string) {
	var answer A
	if _, ok := any(answer).(protobuf); ok {
		reply(w, why.http, protobuf{}.withNumber(1, why.number).withBytes(2, []byte(message)))
		return
	}
	detail := map[string]any{"code": why.http, "message": message, "status": why.name}
	reply(w, why.http, map[string]any{"error": detail})
}

// protobuf is an encoded message.
type protobuf []byte

func (m protobuf) withNumber(field protowire.Number, value int) protobuf {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m protobuf) withBytes(field protowire.Number, value []byte) protobuf {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}
