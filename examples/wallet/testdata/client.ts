// A client of the wallet, whose types a generator has made from its OpenAPI document.
import createClient from "openapi-fetch";
import type { paths } from "./wallet.js";

const wallet = createClient<paths>({ baseUrl: "ADDRESS" });

for (let i = 0; i < 2; i++) {
  await wallet.POST("/channels/deposits/Deposit", {
    params: { header: { "Idempotency-Key": "wages" } },
    body: { account: "ann", amount: 500 },
  });
}
await wallet.POST("/channels/requests/PlaceHold", { body: { account: "ann", hold: "taxi", amount: 20 } });

const { data } = await wallet.GET("/channels/requests/GetBalance", { params: { query: { account: "ann" } } });
const held: number | undefined = data?.held;
console.log("held", held);

const { error, response } = await wallet.POST("/channels/requests/Transfer", { body: { from: "ann", to: "bob", amount: 1000 } });
if (error && "type" in error && error.type === "InsufficientFunds") {
  console.log(response.status, "available", error.fields.available);
}

// @ts-expect-error: the model requires an amount
const refused = await wallet.POST("/channels/deposits/Deposit", { body: { account: "ann" } });
console.log(refused.response.status);
