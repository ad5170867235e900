import { useState } from "react";
import { cache, request, refresh } from "../api/client";
import { t } from "../text";
import { Form, Input } from "../ui/form";
import { Brand } from "./TopBar";

async function signIn(form: FormData) {
  await request("POST", "/session", Object.fromEntries(form));
  cache.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== "session" });
  await refresh("session");
}

export function SignIn() {
  const [withToken, setWithToken] = useState(false);
  return (
    <main className="sign-in">
      <Brand />
      <div className="panel body">
        <h1>{t.signIn.title}</h1>
        <Form key={String(withToken)} submit={t.signIn.title} onSubmit={signIn}>
          {withToken ? (
            <Input label={t.signIn.token} name="token" type="password" required autoFocus />
          ) : (
            <>
              <Input
                label={t.signIn.name}
                name="name"
                autoComplete="username"
                autoCapitalize="none"
                required
                autoFocus
              />
              <Input
                label={t.signIn.password}
                name="password"
                type="password"
                autoComplete="current-password"
                required
              />
            </>
          )}
        </Form>
        <button className="link" onClick={() => setWithToken(!withToken)}>
          {withToken ? t.signIn.withPassword : t.signIn.withToken}
        </button>
      </div>
      <p className="quiet">
        {t.signIn.firstUser} <code>{t.signIn.command}</code>
      </p>
    </main>
  );
}
