// The page's state. Events change it at once, and the screen catches up at most once a frame.

import {explain, post} from './api.js';

// A long thread is drawn from its end, this many nodes at a time.
export const batch = 200;

let frame = 0, paint;

export const app = {
  sessionId: null,
  thread: null,
  holder: 'none',
  connected: false,
  first: 0, // the first of the thread's nodes that is drawn
  pinned: null, // the step that the user chose; without one, the inspector follows the latest
  problems: {action: '', channel: '', listing: ''},

  get selected() {
    return app.pinned ?? app.thread?.steps.at(-1);
  },
  get running() {
    return !!app.thread?.running && app.holder !== 'none';
  },

  paintWith(painter) {
    paint = painter;
  },
  draw() {
    cancelAnimationFrame(frame);
    frame = 0;
    paint.all();
  },
  redraw() {
    frame ||= requestAnimationFrame(app.draw);
    if (document.hidden) paint.title(); // a hidden tab gets no frames, but its title still tells of an ask
  },

  // act posts to one of the session's routes.
  act: (action, body, id = app.sessionId) => post(`/${encodeURIComponent(id)}/${action}`, body),
  // attempt runs something that the user asked for, and shows its failure.
  async attempt(action) {
    app.problems.action = '';
    try {
      await action();
    } catch (error) {
      app.problems.action = explain(error);
    }
    app.redraw();
  },
};
