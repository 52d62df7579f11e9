// ESLint's settings for all JavaScript here. .ci/run installs what this requires, and puts it on NODE_PATH.
const {configs} = require('@eslint/js');
const globals = require('globals');

module.exports = [
  configs.recommended,
  {
    linterOptions: {reportUnusedDisableDirectives: 'error'},
    rules: {
      'no-control-regex': 'off', // finding control characters is what those patterns are for
      'no-var': 'error',
      'prefer-const': ['error', {destructuring: 'all'}],
    },
  },
  {files: ['**/*.cjs'], languageOptions: {globals: globals.commonjs}},
  {
    files: ['acp/httpsse/internal/page/files/*.js'],
    languageOptions: {globals: globals.browser},
    rules: {
      eqeqeq: ['error', 'smart'],
      // Text from models and files must stay text.
      'no-eval': 'error',
      'no-implied-eval': 'error',
      'no-new-func': 'error',
      'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'setHTMLUnsafe', 'srcdoc'].map(property => ({property}))],
      // These are easily left undeclared, since a window has them.
      'no-restricted-globals': ['error', 'event', 'name', 'open', 'status', 'top', 'parent', 'length', 'origin', 'find', 'focus'],
    },
  },
];
