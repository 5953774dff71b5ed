baseURL: https://go.example.com
secretName: pipit
