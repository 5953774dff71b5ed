package googletest

import (
	"encoding/json"
	"net/http"
)

type errorResponse struct {
	Error struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Status  string `json:"status"`
	} `json:"error"`
}

func refuse(w http.ResponseWriter, code int, status, message string) {
	var answer errorResponse
	answer.Error.Code, answer.Error.Status, answer.Error.Message = code, status, message
	reply(w, code, answer)
}

func reply[A findResponse | searchResponse | errorResponse](w http.ResponseWriter, code int, answer A) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(answer)
}
