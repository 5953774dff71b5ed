// Package jsonbody reads a caller's JSON strictly, with errors that name the field.
//
// Huma's validation would first decode a body of any depth into maps, and words its errors differently.
package jsonbody
