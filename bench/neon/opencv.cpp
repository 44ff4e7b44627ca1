// Runs one job of OpenCV's: opencv JOB NUMBER..., with the numbers that commands.py gives.
#include <opencv2/imgproc.hpp>
#include <string>

#include "harness.h"

int main(int, char **words) {
    cv::setNumThreads(0);
    const std::string job = words[1];
    arguments = words + 2;
    const int depth = next(), planes = next(), channels = next(), h = next(), w = next();
    const int new_h = next(), new_w = next(), type = CV_MAKETYPE(depth, channels);
    const double option = next_real();
    const size_t pixel = CV_ELEM_SIZE(type), bytes = pixel * planes * h * w,
                 new_bytes = pixel * planes * new_h * new_w;

    const cv::Mat a(planes * h, w, type, input(bytes));
    const cv::Mat b(planes * h, w, type, job == "resize" ? a.data : (uchar *)input(bytes));
    cv::Mat result(planes * new_h, new_w, type, room(new_bytes));
    auto run = [&](int rows, int new_rows) {
        for (int plane = 0; plane < planes; plane++) {
            const cv::Range range(plane * h, plane * h + rows);
            cv::Mat target = result.rowRange(plane * new_h, plane * new_h + new_rows);
            if (job == "resize")
                cv::resize(a.rowRange(range), target, target.size(), 0, 0, (int)option);
            else if (job == "complex")
                cv::mulSpectrums(a.rowRange(range), b.rowRange(range), target, 0);
            else
                cv::multiply(a.rowRange(range), b.rowRange(range), target, option);
        }
    };
    run(1, 1); // its first call sets the library up
    COUNTED(run(h, new_h));
    fwrite(result.data, 1, new_bytes, stdout);
}
