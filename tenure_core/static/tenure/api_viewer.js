const { schema, csrf } = document.getElementById("viewer").dataset;

// The admin keeps the reader's choice of theme under this name.
const theme = localStorage.getItem("adminTheme") ?? "";
const prefersDark = !theme.includes("light") && matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.classList.toggle("dark-mode", theme.includes("dark") || prefersDark);

SwaggerUIBundle({
  url: schema,
  dom_id: "#viewer",
  deepLinking: true,
  docExpansion: "none",
  filter: true,
  // Otherwise Swagger UI sends the document's address to a validator on the internet.
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = csrf;
    return request;
  },
});
