/** A sentence of the server's, in the page's language. */
export const said = (english: string) => english;
