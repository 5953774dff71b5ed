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

// response is an API's answer. It says in which form that API refuses.
type response interface {
	refuse(w http.ResponseWriter, why status, message string)
}

func reply(w http.ResponseWriter, answer response) {
	if m, ok := answer.(protobuf); ok {
		m.write(w, http.StatusOK)
	} else {
		writeJSON(w, http.StatusOK, answer)
	}
}

type inJSON struct{}

type errorResponse struct {
	inJSON
	Error struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Status  string `json:"status"`
	} `json:"error"`
}

func (inJSON) refuse(w http.ResponseWriter, why status, message string) {
	var answer errorResponse
	answer.Error.Code, answer.Error.Status, answer.Error.Message = why.http, why.name, message
	writeJSON(w, why.http, answer)
}

func writeJSON(w http.ResponseWriter, code int, answer response) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(answer)
}

// protobuf is an encoded message.
type protobuf []byte

func (m protobuf) withNumber(field protowire.Number, value int) protobuf {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m protobuf) withBytes(field protowire.Number, value []byte) protobuf {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (protobuf) refuse(w http.ResponseWriter, why status, message string) {
	protobuf{}.withNumber(1, why.number).withBytes(2, []byte(message)).write(w, why.http)
}

func (m protobuf) write(w http.ResponseWriter, code int) {
	w.Header().Set("Content-Type", "application/x-protobuf")
	w.WriteHeader(code)
	_, _ = w.Write(m)
}
