// Package qr draws QR codes as SVG or PNG, and refuses options that would make one unscannable.
package qr
